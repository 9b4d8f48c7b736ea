#include "ranks/mailbox.h"

#include <utility>

namespace tightfit {

Mailbox::Mailbox(Mpi& mpi) : mpi_(&mpi), channel_(mpi.new_channel()) {
  for (int rank = 0; rank < mpi.size(); ++rank) {
    if ((rank == 0) != (mpi.rank() == 0)) peers_.push_back(rank);
  }
  arriving_.resize(peers_.size());
  for (size_t peer = 0; peer < peers_.size(); ++peer) await_page(peer);
}

// Not by probing: over TCP, MPICH's probe for any source reports messages that then cannot be received.
void Mailbox::await_page(size_t peer) {
  Arriving& arriving = arriving_[peer];
  arriving.request = mpi_->start_receive(std::as_writable_bytes(std::span(&arriving.page, 1)), peers_[peer], channel_);
}

void Mailbox::send(int to, Letter::Kind kind, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  do {
    auto& [page, request] = leaving_.emplace_back(Page{kind}, Mpi::Request{});
    page.length = text.copy(page.text.data(), page.text.size());
    text.remove_prefix(page.length);
    page.is_last = text.empty();
    request = mpi_->start_send(std::as_bytes(std::span(&page, 1)), to, channel_);
  } while (!text.empty());
}

std::optional<Letter> Mailbox::receive() {
  for (size_t peer = 0; peer < peers_.size(); ++peer) {
    Arriving& arriving = arriving_[peer];
    while (arriving.request && mpi_->is_done(*arriving.request)) {
      const Page page = arriving.page;
      arriving.text.append(page.text.data(), page.length);
      arriving.request.reset();
      if (page.kind != Letter::Kind::farewell) await_page(peer);
      if (page.is_last) return Letter{page.kind, peers_[peer], std::exchange(arriving.text, {})};
    }
  }
  return std::nullopt;
}

bool Mailbox::flush() {
  const std::scoped_lock lock(mutex_);
  while (!leaving_.empty() && mpi_->is_done(leaving_.front().request)) leaving_.pop_front();
  return leaving_.empty();
}

}  // namespace tightfit
