#include "plan/row_packer.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"

namespace tightfit {

RowPacker::RowPacker(const Batching& batching, const Backend& backend)
    : batching_(batching), backend_(&backend), lines_(batching.lines), rows_on_device_(backend.traits().devices) {
  places_.reserve(batching.limit.rows * rows_on_device_.size());
}

void RowPacker::start(std::span<const int32_t> lengths) {
  for (const int32_t length : lengths) {
    if (length < 1 || length > batching_.longest_row) {
      fail("A row has {} tokens, and the plan allows 1 to {}.", length, batching_.longest_row);
    }
  }
  lengths_ = lengths;
  placed_ = 0;
  if (!batching_.shapes.empty()) spots_ = lines_.pack(lengths);
}

std::optional<MicroBatch> RowPacker::next() {
  if (placed_ == lengths_.size()) return std::nullopt;
  places_.clear();
  const Extents extents = batching_.shapes.empty() ? take_back_to_back() : take_lines();
  placed_ += places_.size();
  return MicroBatch{extents, places_};
}

Extents RowPacker::take_back_to_back() {
  int32_t tokens = 0;
  int32_t rows = 0;
  for (auto row = static_cast<uint32_t>(placed_); row < lengths_.size(); ++row) {
    if (tokens + lengths_[row] > batching_.limit.tokens || rows == batching_.limit.rows) break;
    places_.push_back({row, 0, rows++, tokens});
    tokens += lengths_[row];
  }
  return {backend_->bucket(tokens, batching_.compute), backend_->bucket(rows, batching_.compute)};
}

// Lines are dealt to the devices in turn, into the smallest shape that takes all that are left, or else the largest.
Extents RowPacker::take_lines() {
  const int64_t devices = std::ssize(rows_on_device_);
  const int64_t length = batching_.lines.length;
  const int32_t first_line = spots_[placed_].line;
  const int64_t wanted = divide_up(lines_.lines() - first_line, devices) * length;
  const auto fitting = std::ranges::lower_bound(batching_.shapes, wanted, {}, &Extents::tokens);
  const Extents shape = fitting == batching_.shapes.end() ? batching_.shapes.back() : *fitting;

  std::ranges::fill(rows_on_device_, 0);
  for (const LinePacker::Spot& spot : spots_.subspan(placed_)) {
    const auto device = static_cast<int32_t>((spot.line - first_line) % devices);
    const auto first = static_cast<int32_t>((spot.line - first_line) / devices * length + spot.first);
    if (first >= shape.tokens || rows_on_device_[device] == shape.rows) break;
    places_.push_back({spot.row, device, rows_on_device_[device]++, first});
  }
  return shape;
}

}  // namespace tightfit
