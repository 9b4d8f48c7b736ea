#pragma once

#include <stdexcept>

namespace tightfit {

// Anything that stops a job. A message says where and what; a second line, if any, gives the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Bad options, data or model files. The command exits with status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

// The job needs more memory than there is. The command exits with status 3.
class DoesNotFit : public Error {
 public:
  using Error::Error;
};

}  // namespace tightfit
