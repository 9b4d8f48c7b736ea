#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tightfit {

// i16 and i8 are only for the factors of products, which also hold scales.
enum class DType : uint8_t { f32, bf16, f16, i32, u32, i16, i8 };

constexpr size_t size_of(DType dtype) {
  if (dtype == DType::i8) return 1;
  return dtype == DType::bf16 || dtype == DType::f16 || dtype == DType::i16 ? 2 : 4;
}
constexpr bool is_float(DType dtype) { return dtype == DType::f32 || dtype == DType::bf16 || dtype == DType::f16; }
constexpr bool is_quantised(DType dtype) { return dtype == DType::i16 || dtype == DType::i8; }
// The type of the activations, where products take factors of this type.
constexpr DType activations_for(DType precision) { return is_quantised(precision) ? DType::f32 : precision; }
std::string_view name_of(DType dtype);

inline float bf16_to_float(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16U); }
// Rounds to nearest, ties to even.
uint16_t float_to_bf16(float value);
uint16_t float_to_f16(float value);
float f16_to_float(uint16_t bits);
// Halfway between the largest f16 and the next power of two.
inline constexpr float kF16Overflow = 65520;

// Reads `out.size()` floats of type `dtype` from `bytes`, which need not be aligned.
void widen(DType dtype, std::span<const std::byte> bytes, std::span<float> out);
// The other way, to bf16 or f16.
void narrow(DType dtype, std::span<const float> values, std::span<std::byte> out);

}  // namespace tightfit
