#include "plan/lines.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace tightfit {

bool comes_before(const Extents& a, const Extents& b) {
  return std::tie(a.line_length, a.tokens) < std::tie(b.line_length, b.tokens);
}

void LinePacker::start(std::span<const int32_t> lengths) {
  rows_.clear();
  for (uint32_t row = 0; row < lengths.size(); ++row) rows_.push_back({lengths[row], row});
  std::ranges::sort(rows_, {}, [](const Row& row) { return std::pair(-row.length, row.number); });
  later_.resize(rows_.size() + 1);
  std::iota(later_.begin(), later_.end(), 0);
}

Extents LinePacker::take(std::span<const Extents> shapes, std::vector<Place>& places) {
  auto shape = std::ranges::lower_bound(shapes, rows_[first_left(0)].length, {}, &Extents::line_length);
  const int64_t shorter = shape == shapes.begin() ? 0 : (shape - 1)->line_length;
  std::ranges::fill(rows_on_device_, 0);
  for (int64_t line = 0;; ++shape) {
    const int64_t lines = shape->tokens / shape->line_length * std::ssize(rows_on_device_);
    for (; line < lines && !is_done(); ++line) fill_line(*shape, line, places);
    const bool has_larger = shape + 1 != shapes.end() && (shape + 1)->line_length == shape->line_length;
    if (!has_larger || is_done() || rows_[first_left(0)].length <= shorter) return *shape;
  }
}

size_t LinePacker::first_left(size_t from) {
  while (later_[from] != from) from = later_[from] = later_[later_[from]];
  return from;
}

// Lines are dealt to the devices in turn.
void LinePacker::fill_line(const Extents& shape, int64_t line, std::vector<Place>& places) {
  const auto device = static_cast<int32_t>(line % std::ssize(rows_on_device_));
  const int64_t end = (line / std::ssize(rows_on_device_) + 1) * shape.line_length;
  for (int64_t room = shape.line_length; rows_on_device_[device] < shape.rows;) {
    const auto fitting = std::ranges::partition_point(rows_, [&](const Row& row) { return row.length > room; });
    const size_t index = first_left(fitting - rows_.begin());
    if (index == rows_.size()) return;
    ++later_[index];
    places.push_back({rows_[index].number, device, rows_on_device_[device]++, static_cast<int32_t>(end - room)});
    room -= rows_[index].length;
  }
}

}  // namespace tightfit
