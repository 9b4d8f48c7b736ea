#include "backends/xla/stablehlo/shifted_product.h"

#include <algorithm>
#include <array>
#include <vector>
#include "backends/xla/stablehlo/tensor_ops.h"
#include "base/arithmetic.h"

namespace tightfit::stablehlo {
namespace {

// A shift is the sum of three terms of 8 bits each, which both 16-bit types hold exactly.
constexpr int64_t kTerms = 3;
// The first term is carried as a multiple of this, so that a shift may be larger than any f16 value.
constexpr double kFirstTermUnit = 256;
// Tensor cores take only multiples of this.
constexpr int64_t kFeatureUnit = 8;

Tensor first_bits(const Tensor& x, unsigned count) {
  return bitcast(bitcast(x, Element::u32) & (~0U << (24 - count)), Element::f32);
}

Tensor with_room(const Tensor& x) { return padded(x, 3, 0, round_up(x.dims[3] + kTerms, kFeatureUnit)); }

// Zeros, but for these values in the further features. Adding it is fused with the transposition that follows, as a
// concatenation would not be.
Tensor in_further_features(const Tensor& x, const std::array<double, kTerms>& terms) {
  std::vector<double> values(round_up(x.dims[3] + kTerms, kFeatureUnit));
  std::ranges::copy(terms, values.begin() + x.dims[3]);
  return literal(*x.function, {Element::f32, {1, 1, 1, std::ssize(values)}}, values);
}

}  // namespace

Tensor queries_with_shifts(const Tensor& queries, const Tensor& shifts) {
  const Tensor first = first_bits(shifts, 8);
  const Tensor two = first_bits(shifts, 16);
  const Tensor terms = first * in_further_features(queries, {1 / kFirstTermUnit, 0, 0}) +
                       (two - first) * in_further_features(queries, {0, 1, 0}) +
                       (shifts - two) * in_further_features(queries, {0, 0, 1});
  return with_room(queries) + convert(terms, queries.element);
}

Tensor keys_for_shifts(const Tensor& keys) {
  return with_room(keys) + convert(in_further_features(keys, {-kFirstTermUnit, -1, -1}), keys.element);
}

}  // namespace tightfit::stablehlo
