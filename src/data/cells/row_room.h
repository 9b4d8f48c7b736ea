// Keeps one long row within --memory while it is read, since the memory plan can count a row only afterwards.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>

#include "base/frames.h"
#include "base/reading_budget.h"
#include "base/sizes.h"

namespace tightfit {

// A row that has been read is copied this often: its cells go into a chunk, and then into a template or a list.
inline constexpr size_t kCopiesOfRow = 3;

// Call this before taking `bytes` more for the row on that line.
inline void require_room_for_row(size_t bytes, const Path& file, int64_t line) {
  if (bytes < kLeastCheckedBytes) return;
  require_room(bytes, [&] { return fmt::format("{}, {}: the row", file.string(), line_in(file, line)); });
}

// Call this before a buffer of `held` bytes grows by `more`, since it may be copied. It checks once a mebibyte.
inline void require_room_to_grow(size_t held, size_t more, const Path& file, int64_t line) {
  if ((held + more) / kMebibyte > held / kMebibyte) require_room_for_row(held + more + kMebibyte, file, line);
}

}  // namespace tightfit
