#include "model_files/low_rank.h"

#include <algorithm>
#include <array>

namespace tightfit {
namespace {

// A fixed count of columns lets the compiler keep their sums in vector registers.
template <size_t Columns>
void add_columns(const LowRankUpdate& update, int64_t line, int64_t column, float* out) {
  const int64_t rank = update.lora.rank;
  const int64_t width = std::ssize(update.a) / rank;
  std::array<float, Columns> sums{};
  for (int64_t k = 0; k < rank; ++k) {
    const float factor = update.b[line * rank + k];
    const float* a = &update.a[k * width + column];
#pragma GCC unroll 32
    for (size_t j = 0; j < Columns; ++j) sums[j] += factor * a[j];
  }
  const float scale = update.lora.scale();
  for (size_t j = 0; j < Columns; ++j) out[j] += scale * sums[j];
}

}  // namespace

void LowRankUpdate::add_to(int64_t first, std::span<float> elements) const {
  constexpr int64_t kBlock = 32;
  const int64_t width = std::ssize(a) / lora.rank;
  for (int64_t done = 0; done < std::ssize(elements);) {
    const int64_t line = (first + done) / width;
    const int64_t column = (first + done) % width;
    const bool block_fits = std::min(width - column, std::ssize(elements) - done) >= kBlock;
    (block_fits ? add_columns<kBlock> : add_columns<1>)(*this, line, column, &elements[done]);
    done += block_fits ? kBlock : 1;
  }
}

std::string factor_name(const std::string& weight, const char* factor) {
  constexpr std::string_view kWeight = "weight";
  return weight.ends_with(kWeight) ? weight.substr(0, weight.size() - kWeight.size()) + factor : "";
}

}  // namespace tightfit
