// The commands that only the Python package gives. They are no part of the interface, and help does not list them.
#pragma once

#include <span>
#include <string>

#include "answer.h"
#include "tightfit/options.h"

namespace tightfit::cli {

// `options`: each job's table as JSON, from which the package's keywords are generated.
Answer describe_options();

// `serve`: answers `predict` and `evaluate` for the models that the flags name, until standard input ends. Its first
// answer is for opening them. A request is the values of TIGHTFIT_FRAMES and TIGHTFIT_CONVERTED, the command,
// its flags, and an empty word. Each word ends in a zero byte.
Answer serve(PredictorOptions options, std::span<const std::string> flags);

}  // namespace tightfit::cli
