// What each op's file provides: `infer`, which checks the input types and gives the output types; `derive`, if the op
// has a derivative; and an `updates` member, if an output starts as a copy of an input.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "graph/type.h"

namespace tightfit {

struct Node;
class Tape;

// The output at one position is the input at another, changed. Back ends do that in place when they can.
struct Update {
  size_t input;
  size_t output;
  bool operator==(const Update&) const = default;
};

using Types = std::vector<Type>;

// The input types of one op, with checks whose errors name the op and the offending type.
class Signature {
 public:
  Signature(std::string_view op, std::span<const Type> inputs) : op_(op), inputs_(inputs) {}

  size_t size() const { return inputs_.size(); }
  const Type& operator[](size_t input) const;

  void expect_count(size_t count, size_t optional = 0) const;
  void expect(size_t input, const Type& type) const;
  void expect(bool holds, std::string_view what) const;
  // The type of an input that must be a plain matrix of floats.
  const Type& floats(size_t input) const;

 private:
  std::string_view op_;
  std::span<const Type> inputs_;
};

}  // namespace tightfit
