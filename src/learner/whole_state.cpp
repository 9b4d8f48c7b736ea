#include "learner/whole_state.h"

#include <algorithm>
#include <utility>

namespace tightfit {
namespace {

constexpr size_t kWindowBytes = size_t{1} << 20U;

}  // namespace

Buffer& WholeState::fetch(StateId id) {
  Buffer& own = store_->fetch(id);
  id_ = id;
  return ranks_ != nullptr ? *this : own;
}

void WholeState::release(StateId id) {
  if (std::exchange(others_have_it_, false)) give_order(ranks_, order::ReleaseState{id});
  obey(order::ReleaseState{id});
}

void WholeState::obey(const order::ReleaseState& order) {
  window_range_ = {};
  store_->release(order.id);
}

void WholeState::read(std::span<std::byte> bytes, size_t offset) const {
  if (!store_->is_sharded(id_)) return store_->fetch(id_).read(bytes, offset);
  const ByteRange wanted{offset, offset + bytes.size()};
  if (wanted.within(window_range_).size() < wanted.size()) {
    const size_t end = store_->part_of(id_, ranks_->size() - 1).end;
    const order::ReadState order{id_, {offset, std::max(wanted.end, std::min(offset + kWindowBytes, end))}};
    others_have_it_ = give_order(ranks_, order);
    obey(order);
  }
  std::copy_n(window_.data() + (offset - window_range_.first), bytes.size(), bytes.begin());
}

void WholeState::obey(const order::ReadState& order) const {
  const Buffer& own = store_->fetch(order.id);
  window_range_ = order.range;
  window_.resize(order.range.size());
  for (int rank = 0; rank < ranks_->size(); ++rank) {
    const ByteRange part = store_->part_of(order.id, rank);
    const ByteRange sent = part.within(order.range);
    const std::span<std::byte> bytes = std::span(window_).subspan(sent.first - order.range.first, sent.size());
    if (rank == ranks_->rank() && !bytes.empty()) own.read(bytes, sent.first - part.first);
    ranks_->channel().broadcast(bytes, rank);
  }
}

void WholeState::write(std::span<const std::byte> bytes, size_t offset) {
  const order::WriteState order{id_, {offset, offset + bytes.size()}};
  window_.assign(bytes.begin(), bytes.end());
  others_have_it_ = give_order(ranks_, order);
  obey(order);
}

void WholeState::obey(const order::WriteState& order) {
  Buffer& own = store_->fetch(order.id);
  window_range_ = {};
  window_.resize(order.range.size());
  ranks_->channel().broadcast(window_, 0);
  const ByteRange part = store_->own_part(order.id);
  const ByteRange kept = part.within(order.range);
  if (kept.size() > 0)
    own.write(std::span(window_).subspan(kept.first - order.range.first, kept.size()), kept.first - part.first);
  store_->write_back(order.id);
}

}  // namespace tightfit
