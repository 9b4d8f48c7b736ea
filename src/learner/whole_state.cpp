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
  if (std::exchange(others_have_it_, false)) send_command(ranks_, command::ReleaseState{id});
  obey(command::ReleaseState{id});
}

void WholeState::obey(const command::ReleaseState& received) {
  window_range_ = {};
  store_->release(received.id);
}

void WholeState::read(std::span<std::byte> bytes, size_t offset) const {
  if (!store_->is_sharded(id_)) return store_->fetch(id_).read(bytes, offset);
  const ByteRange wanted{offset, offset + bytes.size()};
  if (wanted.within(window_range_).size() < wanted.size()) {
    const size_t end = store_->part_of(id_, ranks_->size() - 1).end;
    const command::ReadState sent{id_, {offset, std::max(wanted.end, std::min(offset + kWindowBytes, end))}};
    others_have_it_ = send_command(ranks_, sent);
    obey(sent);
  }
  std::copy_n(window_.data() + (offset - window_range_.first), bytes.size(), bytes.begin());
}

void WholeState::obey(const command::ReadState& received) const {
  const Buffer& own = store_->fetch(received.id);
  window_range_ = received.range;
  window_.resize(received.range.size());
  for (int rank = 0; rank < ranks_->size(); ++rank) {
    const ByteRange part = store_->part_of(received.id, rank);
    const ByteRange sent = part.within(received.range);
    const std::span<std::byte> bytes = std::span(window_).subspan(sent.first - received.range.first, sent.size());
    if (rank == ranks_->rank() && !bytes.empty()) own.read(bytes, sent.first - part.first);
    ranks_->channel().broadcast(bytes, rank);
  }
}

void WholeState::write(std::span<const std::byte> bytes, size_t offset) {
  const command::WriteState sent{id_, {offset, offset + bytes.size()}};
  window_.assign(bytes.begin(), bytes.end());
  others_have_it_ = send_command(ranks_, sent);
  obey(sent);
}

void WholeState::obey(const command::WriteState& received) {
  Buffer& own = store_->fetch(received.id);
  window_range_ = {};
  window_.resize(received.range.size());
  ranks_->channel().broadcast(window_, 0);
  const ByteRange part = store_->own_part(received.id);
  const ByteRange kept = part.within(received.range);
  if (kept.size() > 0)
    own.write(std::span(window_).subspan(kept.first - received.range.first, kept.size()), kept.first - part.first);
  store_->write_back(received.id);
}

}  // namespace tightfit
