#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tightfit {

enum class DType : uint8_t { f32, bf16, f16, i32, u32 };

constexpr size_t size_of(DType dtype) { return dtype == DType::bf16 || dtype == DType::f16 ? 2 : 4; }
constexpr bool is_float(DType dtype) { return dtype != DType::i32 && dtype != DType::u32; }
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
