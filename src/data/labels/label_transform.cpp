#include "data/labels/label_transform.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace tightfit {
namespace {

double log_of_base(LabelTransform transform) { return transform == LabelTransform::log10p ? std::numbers::ln10 : 1; }

}  // namespace

std::optional<LabelTransform> transform_named(std::string_view name) {
  if (name == "none") return LabelTransform::none;
  const auto* const found = std::ranges::find(kTransformNames, name);
  if (found == kTransformNames.end()) return std::nullopt;
  return static_cast<LabelTransform>(found - kTransformNames.begin());
}

float transformed(LabelTransform transform, float label) {
  if (transform == LabelTransform::none) return label;
  return static_cast<float>(std::log1p(label) / log_of_base(transform));
}

float untransformed(LabelTransform transform, float value) {
  if (transform == LabelTransform::none) return value;
  return static_cast<float>(
      std::min<double>(std::expm1(value * log_of_base(transform)), std::numeric_limits<float>::max()));
}

}  // namespace tightfit
