// Keeps weights, gradients and optimizer state in a back end's memory, or streams them through it.
#pragma once

#include <algorithm>
#include <array>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "base/worker.h"
#include "io/spill_file.h"
#include "learner/embedding_table.h"
#include "runtime/state_layout.h"

namespace tightfit {

// Says where a plan keeps state.
struct Storage {
  StateLayout layout;
  // A streamed parameter's state is in memory only around a call that reads it. This is empty if none is streamed.
  std::vector<bool> streamed;
  Path spill_folder;  // for streamed state that changes
  bool reads_ahead = true;
};

struct ByteRange {
  size_t first = 0;
  size_t end = 0;

  size_t size() const { return end - first; }
  // Returns the overlap, which may be empty.
  ByteRange within(ByteRange other) const {
    return {std::clamp(first, other.first, other.end), std::clamp(end, other.first, other.end)};
  }
};

// Returns the bytes that a model's state takes in a spill file.
uint64_t spill_bytes(const Model& model);

// A weight is read from its `WeightSource` until it has changed.
//
// One thread does all the streaming, in the order asked. So a tensor is written before it is read again, and a call's
// state is gone before that of the call after the next arrives.
class StateStore final : public TensorStore {
 public:
  StateStore(Backend& backend, const Model& model, const WeightSource& source, const EmbeddingTable& words,
             Storage storage);

  // Makes all the state that is not streamed resident now, so that no step has to.
  void load_for_training();

  // Goes back to the source's weights and zero moments, in the same buffers.
  void restart();
  // Makes each trained weight and its moving average trade places. No byte is moved.
  void exchange_weights_and_averages();

  // Returns the range of a tensor's unsharded bytes that a process holds. Its buffer starts with them.
  ByteRange part_of(StateId id, int64_t process) const;
  ByteRange own_part(StateId id) const { return part_of(id, traits_.process); }
  bool is_sharded(StateId id) const { return storage_.layout.shards(id.kind); }
  bool is_streamed(StateId id) const { return !storage_.streamed.empty() && storage_.streamed[id.parameter]; }

  void prefetch(StateId id) override;
  Buffer& fetch(StateId id) override;
  void write_back(StateId id) override { view(id).changed = true; }
  void release(StateId id) override;

 private:
  // Holds a tensor, or one of its pieces, in memory.
  struct View {
    std::unique_ptr<Buffer> buffer;
    std::future<std::unique_ptr<Buffer>> coming;
    bool changed = false;
  };
  struct Tensor {
    View whole;
    std::vector<View> pieces;
    uint64_t offset = 0;
    std::vector<bool> spilled;  // by piece; only the worker looks at this
  };

  Tensor& tensor(StateId id) { return tensors_.at(id.parameter).at(static_cast<size_t>(id.kind)); }
  View& view(StateId id) { return id.piece == StateId::kWhole ? tensor(id).whole : tensor(id).pieces.at(id.piece); }
  Type whole_type(StateId id) const { return storage_.layout.type_of(model_->parameters[id.parameter], id.kind); }
  void request(StateId id);
  // Calls `visit(piece, its offset in the file, its memory)` for each piece that the buffer holds.
  template <class Visit>
  void each_piece(StateId id, const Buffer& buffer, Visit visit);
  std::unique_ptr<Buffer> load(StateId id);
  void load_weight(size_t parameter, const Piece& piece, Buffer& buffer, int64_t first_line) const;
  void load_four_bits(size_t parameter, const Piece& piece, Buffer& buffer, int64_t first_line) const;
  void spill(StateId id, const Buffer& buffer);

  Backend* backend_;
  Traits traits_;
  const Model* model_;
  const WeightSource* source_;
  const EmbeddingTable* words_;
  Storage storage_;
  std::vector<std::array<Tensor, kStateKinds>> tensors_;
  std::optional<SpillFile> file_;
  std::exception_ptr spill_fault_;  // fails every later load
  std::optional<Worker> worker_;    // last, so that it ends first
};

}  // namespace tightfit
