#pragma once

#include <array>
#include <memory>
#include <vector>

#include "runtime/program.h"
#include "runtime/state_layout.h"
#include "train/word_table.h"

namespace tightfit {

// Keeps state in a back end's memory. A weight is read from its source when it is first fetched.
class StateStore final : public TensorStore {
 public:
  StateStore(Backend& backend, const Model& model, const WeightSource& source, const WordTable& words,
             const StateLayout& layout);

  // Makes every weight, gradient and moment resident now, so that no step has to.
  void load_for_training();
  // Lets go of each weight that only the program's setup reads, as soon as it has been read.
  void stream_setup_weights(const Program& program);

  Buffer& fetch(StateId id) override;
  void write_back(StateId id) override;
  void release(StateId id) override;

 private:
  struct Entry {
    bool streamed = false;
    std::array<std::unique_ptr<Buffer>, kStateKinds> buffers;
  };

  void load_weight(size_t parameter, Buffer& buffer) const;

  Backend* backend_;
  const Model* model_;
  const WeightSource* source_;
  const WordTable* words_;
  StateLayout layout_;
  std::vector<Entry> entries_;
};

}  // namespace tightfit
