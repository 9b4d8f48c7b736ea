#include "graph/ops/signature.h"

#include "base/error.h"

namespace tightfit {

const Type& Signature::operator[](size_t input) const {
  expect(input < size(), "more inputs");
  return inputs_[input];
}

void Signature::expect_count(size_t count, size_t optional) const {
  expect(size() >= count && size() <= count + optional, fmt::format("{} inputs", count));
}

void Signature::expect(size_t input, const Type& type) const {
  expect((*this)[input] == type, fmt::format("input {} to be {}", input, to_string(type)));
}

void Signature::expect(bool holds, std::string_view what) const {
  if (holds) return;
  std::string given;
  for (const Type& type : inputs_) given += " " + to_string(type);
  fail("{} needs {}, and was given{}.", op_, what, given);
}

const Type& Signature::floats(size_t input) const {
  const Type& type = (*this)[input];
  expect(is_float(type.dtype) && type.layout == Layout::plain, fmt::format("input {} to be plain floats", input));
  return type;
}

}  // namespace tightfit
