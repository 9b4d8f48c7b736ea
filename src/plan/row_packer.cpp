#include "plan/row_packer.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"

namespace tightfit {

RowPacker::RowPacker(const Batching& batching, const Backend& backend)
    : batching_(batching), backend_(&backend), lines_(backend.traits().devices), shares_(backend.traits().devices) {
  places_.reserve(batching.limit.rows * shares_.size());
  order_.reserve(places_.capacity());
  for (Share& share : shares_) share.rows.reserve(batching.limit.rows);
}

void RowPacker::start(std::span<const int32_t> lengths) {
  for (const int32_t length : lengths) {
    if (length < 1 || length > batching_.longest_row) {
      fail("A row has {} tokens, and the plan allows 1 to {}.", length, batching_.longest_row);
    }
  }
  lengths_ = lengths;
  placed_ = 0;
  if (batching_.shapes.empty()) return deal_rows();
  lines_.start(lengths);
}

// The longest go first, each to the device that has the fewest tokens. One device keeps their order.
void RowPacker::deal_rows() {
  order_.resize(lengths_.size());
  std::iota(order_.begin(), order_.end(), 0);
  if (shares_.size() > 1) std::ranges::sort(order_, {}, [&](uint32_t row) { return std::pair(-lengths_[row], row); });
  for (Share& share : shares_) {
    share.rows.clear();
    share.tokens = share.placed = 0;
  }
  for (const uint32_t row : order_) {
    Share& share = *std::ranges::min_element(shares_, {}, &Share::tokens);
    share.rows.push_back(row);
    share.tokens += lengths_[row];
  }
}

std::optional<MicroBatch> RowPacker::next() {
  if (is_done()) return std::nullopt;
  places_.clear();
  const Extents extents = batching_.shapes.empty() ? take_back_to_back() : lines_.take(batching_.shapes, places_);
  placed_ += places_.size();
  return MicroBatch{extents, places_};
}

// A device that has run out of rows takes filler, since the others need it for their collectives.
Extents RowPacker::take_back_to_back() {
  Extents own{1, 1};
  for (int32_t device = 0; device < std::ssize(shares_); ++device) {
    Share& share = shares_[device];
    int32_t tokens = 0;
    int32_t rows = 0;
    for (const uint32_t row : std::span(share.rows).subspan(share.placed)) {
      if (tokens + lengths_[row] > batching_.limit.tokens || rows == batching_.limit.rows) break;
      places_.push_back({row, device, rows++, tokens});
      tokens += lengths_[row];
    }
    share.placed += rows;
    if (rows > 0 && device == backend_->traits().first_own_device()) own = {tokens, rows};
  }
  return {backend_->bucket(own.tokens, batching_.compute), backend_->bucket(own.rows, batching_.compute)};
}

}  // namespace tightfit
