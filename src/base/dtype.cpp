#include "base/dtype.h"

#include <immintrin.h>

#include <array>
#include <cmath>
#include <cstring>

#include "base/error.h"

namespace tightfit {
namespace {

// Returns how many were widened, which is all but the last few.
[[gnu::target("avx2,f16c")]] size_t widen_in_vectors(DType dtype, const std::byte* halves, std::span<float> out) {
  constexpr size_t kLanes = 8;
  size_t done = 0;
  for (; done + kLanes <= out.size(); done += kLanes) {
    const __m128i bits = _mm_loadu_si128(reinterpret_cast<const __m128i*>(halves + 2 * done));
    _mm256_storeu_ps(&out[done], dtype == DType::f16
                                     ? _mm256_cvtph_ps(bits)
                                     : _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(bits), 16)));
  }
  return done;
}

}  // namespace

std::string_view name_of(DType dtype) {
  static constexpr std::array<std::string_view, 7> names = {"f32", "bf16", "f16", "i32", "u32", "int16", "int8"};
  return names.at(static_cast<size_t>(dtype));
}

uint16_t float_to_bf16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value)) return static_cast<uint16_t>((bits >> 16U) | 0x40U);
  return static_cast<uint16_t>((bits + 0x7fffU + ((bits >> 16U) & 1U)) >> 16U);
}

float f16_to_float(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16U;
  const uint32_t exponent = (bits >> 10U) & 0x1fU;
  const uint32_t fraction = bits & 0x3ffU;
  if (exponent == 0) {
    return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(static_cast<float>(fraction) * 0x1p-24F));
  }
  const uint32_t wide_exponent = exponent == 0x1f ? 0xff : exponent + 112;
  return std::bit_cast<float>(sign | wide_exponent << 23U | fraction << 13U);
}

uint16_t float_to_f16(float value) {
  const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16U) & 0x8000U;
  const float size = std::fabs(value);
  const auto bits = std::bit_cast<uint32_t>(size);
  uint32_t half = 0;
  if (std::isnan(size)) {
    half = 0x7e00U;
  } else if (size >= kF16Overflow) {
    half = 0x7c00U;
  } else if (size < 0x1p-14F) {
    // Floats near 0.5 are 2^-24 apart, as f16's subnormals are, so the sum does the rounding.
    half = std::bit_cast<uint32_t>(size + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  } else {
    half = (bits - (112U << 23U) + 0xfffU + ((bits >> 13U) & 1U)) >> 13U;
  }
  return static_cast<uint16_t>(sign | half);
}

void narrow(DType dtype, std::span<const float> values, std::span<std::byte> out) {
  if (size_of(dtype) != 2 || out.size() != 2 * values.size()) {
    fail("narrow: {} floats are not {} bytes of {}.", values.size(), out.size(), name_of(dtype));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const uint16_t bits = dtype == DType::bf16 ? float_to_bf16(values[i]) : float_to_f16(values[i]);
    std::memcpy(&out[2 * i], &bits, sizeof bits);
  }
}

void widen(DType dtype, std::span<const std::byte> bytes, std::span<float> out) {
  if (!is_float(dtype) || bytes.size() != out.size() * size_of(dtype)) {
    fail("widen: {} bytes of {} are not {} floats.", bytes.size(), name_of(dtype), out.size());
  }
  if (out.empty()) return;
  if (dtype == DType::f32) {
    std::memcpy(out.data(), bytes.data(), bytes.size());
    return;
  }
  const bool has_vectors = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("f16c");
  for (size_t i = has_vectors ? widen_in_vectors(dtype, bytes.data(), out) : 0; i < out.size(); ++i) {
    uint16_t bits = 0;
    std::memcpy(&bits, &bytes[2 * i], sizeof bits);
    out[i] = dtype == DType::bf16 ? bf16_to_float(bits) : f16_to_float(bits);
  }
}

}  // namespace tightfit
