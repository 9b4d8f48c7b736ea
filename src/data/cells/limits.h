// Sets limits that no real table comes near, so that a file past one is refused before it takes much time or memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/error.h"
#include "base/sizes.h"
#include "base/wording.h"

namespace tightfit {

// This counts all the fields of a row together.
inline constexpr size_t kMostRowBytes = 64 * kMebibyte;
inline constexpr size_t kMostColumns = 100'000;
// This limits the ratio of decompressed to compressed bytes, once there are more than `kHarmlessUnpackedBytes`.
inline constexpr uint64_t kMostUnpackingRatio = 500;
inline constexpr uint64_t kHarmlessUnpackedBytes = 8 * kMebibyte;

[[noreturn]] inline void refuse_long_row(std::string_view place, std::string_view remedy) {
  refuse("{}: the row has more than {}, which is the limit.\n{}", place, format_bytes(kMostRowBytes), remedy);
}

[[noreturn]] inline void refuse_wide_row(std::string_view place) {
  refuse("{}: the row has more than {}, which is the limit.\nCheck the file, or write many labels as one list.", place,
         counted(kMostColumns, "column"));
}

}  // namespace tightfit
