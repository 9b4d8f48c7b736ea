#include "backends/cpu/transfers.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "backends/cpu/arena.h"
#include "backends/cpu/passes.h"
#include "ranks/ranks.h"

namespace tightfit::cpu {
namespace {

constexpr size_t kMostOutboxBytes = size_t{64} << 20U;

std::span<float> floats_of(const Matrix& x) { return {x.line<float>(0), static_cast<size_t>(x.size())}; }

bool overlap(const Matrix& a, std::span<const std::byte> b) {
  return std::less()(a.data, b.data() + b.size()) && std::less()(b.data(), a.data + a.bytes());
}

}  // namespace

size_t Transfers::outbox_bytes(const Program& program) {
  size_t most = 0;
  for (const Graph& graph : program.graphs) {
    size_t bytes = 0;
    for (const Node& node : graph.nodes) {
      if (!std::holds_alternative<op::ReduceScatter>(node.op)) continue;
      const size_t own = aligned(graph.values[node.inputs[0]].plain_bytes({}));
      if (own <= kMostOutboxBytes) bytes += own;
    }
    most = std::max(most, bytes);
  }
  return std::min(most, kMostOutboxBytes);
}

// After a fault, the other ranks have still been told of everything that is pending here.
Transfers::~Transfers() {
  for (const Pending& pending : pending_) pending.transfer.wait();
}

int64_t Transfers::rank() const { return ranks_->rank(); }

int64_t Transfers::size() const { return ranks_->size(); }

void Transfers::all_gather(const Matrix& shard, const Matrix& whole) {
  ranks_->channel().all_gather({shard.data, shard.bytes()}, {whole.data, whole.bytes()});
}

void Transfers::start_all_reduce(const Matrix& x) {
  pending_.push_back({ranks_->start_all_reduce(floats_of(x)), x, x});
}

// The arena gives a whole gradient's place to the very next op, so it is sent from a copy if there is room.
void Transfers::start_reduce_scatter(Matrix x, const Matrix& total) {
  if (const size_t bytes = aligned(x.bytes()); bytes <= outbox_.size()) {
    if (outbox_used_ + bytes > outbox_.size()) outbox_used_ = 0;
    const Matrix posted{outbox_.data() + std::exchange(outbox_used_, outbox_used_ + bytes), x.dtype, x.height, x.width};
    clear({posted.data, posted.bytes()});
    copy(std::exchange(x, posted), posted);
  }
  pending_.push_back({ranks_->start_reduce_scatter(floats_of(x), floats_of(total)), x, total});
}

void Transfers::clear(std::span<const std::byte> memory) {
  size_t count = pending_.size();
  while (count > 0 && !overlap(pending_[count - 1].read, memory) && !overlap(pending_[count - 1].written, memory))
    --count;
  finish_first(count);
}

void Transfers::finish_first(size_t count) {
  for (; count > 0; --count) {
    std::future<void> transfer = std::move(pending_.front().transfer);
    pending_.pop_front();
    ranks_->wait(std::move(transfer));
  }
}

}  // namespace tightfit::cpu
