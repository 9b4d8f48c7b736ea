// Lets rank 0 save and restore whole tensors, though other ranks may hold shards or copies of them.
#pragma once

#include <vector>

#include "learner/rank_commands.h"

namespace tightfit {

// One tensor is fetched at a time. In a single process, this only forwards to the store.
class WholeState final : public TensorStore, private Buffer {
 public:
  WholeState(StateStore& store, Ranks* ranks) : store_(&store), ranks_(ranks) {}

  // A streamed tensor is best fetched in pieces.
  bool is_streamed(StateId id) const { return store_->is_streamed(id); }

  Buffer& fetch(StateId id) override;
  void write_back(StateId id) override { store_->write_back(id); }
  void release(StateId id) override;

  // Every rank calls these to do its part of a command.
  void obey(const command::ReadState& received) const;
  void obey(const command::WriteState& received);
  void obey(const command::ReleaseState& received);

 private:
  void write(std::span<const std::byte> bytes, size_t offset) override;
  void read(std::span<std::byte> bytes, size_t offset) const override;

  StateStore* store_;
  Ranks* ranks_;
  StateId id_{};
  mutable bool others_have_it_ = false;
  // These bytes are in transit. An export reads a matrix row at a time, so a read also fetches what follows.
  mutable std::vector<std::byte> window_;
  mutable ByteRange window_range_;
};

}  // namespace tightfit
