// Converts labels to and from the scale on which a regression is trained.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tightfit {

// `log1p` and `log10p` are the natural and the decimal logarithm of one plus the label.
enum class LabelTransform : uint8_t { none, log1p, log10p };

inline constexpr std::array<std::string_view, 3> kTransformNames = {"", "log1p", "log10p"};

inline std::string_view name_of(LabelTransform transform) { return kTransformNames.at(static_cast<size_t>(transform)); }
std::optional<LabelTransform> transform_named(std::string_view name);

inline bool can_take(LabelTransform transform, float label) { return transform == LabelTransform::none || label > -1; }
float transformed(LabelTransform transform, float label);
// The result is finite for any finite `value`: what would overflow becomes the largest float.
float untransformed(LabelTransform transform, float value);

}  // namespace tightfit
