// Gives each parameter its initial values, from the model's files or from the seed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/random.h"
#include "graph/model.h"
#include "io/weight_files.h"
#include "model_files/low_rank.h"
#include "model_files/model_folder.h"
#include "model_files/output_start.h"
#include "model_files/transposed.h"

namespace tightfit {

enum class WeightInit : uint8_t {
  random,
  pretrained,  // the head is random where the files lack it
  trained,     // the files have every parameter
  headless     // like `trained`, but the files may have a head that the model lacks
};

// Any part of any parameter can be read at any time.
class WeightSource {
 public:
  // Refuses files that do not match the model.
  WeightSource(const ModelFolder& folder, const Model& model, WeightInit start, uint64_t seed,
               OutputStart outputs = {});

  // Whether the output layer comes from the files.
  bool has_trained_output() const;
  // Returns how many outputs the layer in the files has, whether or not it is used, or 0 if they have none.
  int64_t stored_outputs() const { return stored_outputs_; }
  const OutputStart& outputs() const { return outputs_; }
  bool is_stored(size_t parameter) const { return entries_.at(parameter).stored.tensor != nullptr; }
  // Whether the parameter comes from an adapter's file, or has rows for new tokens.
  bool differs_from_base(size_t parameter) const;
  // Returns the type in which the files hold most of the weights.
  DType stored_dtype() const;
  // Reads elements `first`, `first + 1`, ... of the parameter, in its own `shape`.
  void read(size_t parameter, int64_t first, std::span<float> out) const;
  // Likewise, but gives a matrix that is held in 4 bits as the products see it.
  void read_as_held(size_t parameter, int64_t first, std::span<float> out) const;
  // Gives the blocks of such a matrix that hold its weights `first` up to `end`.
  CodedBlocks read_coded(size_t parameter, int64_t first, int64_t end) const;

 private:
  struct Stored {
    const WeightFiles* files = nullptr;
    const StoredTensor* tensor = nullptr;
  };
  struct Entry {
    Parameter parameter;
    Stored stored;  // nulls for a random one
    Key key;
    float deviation;
    std::optional<LowRankUpdate> merged;             // an adapter's update, for a layer that is trained whole
    std::map<int64_t, std::vector<float>> new_rows;  // of the word table, by token id
  };

  static void read_new(const Entry& entry, int64_t first, std::span<float> out);
  void read_stored(const Entry& entry, int64_t first, std::span<float> out) const;
  void read_output(const Entry& entry, int64_t first, std::span<float> out) const;
  void start_new_tokens(const ModelFolder& folder, Entry& table);
  bool takes_output(const StoredTensor& stored, const Parameter& parameter);
  Stored locate_language_head(const ModelFolder& folder, const Parameter& parameter);
  Stored locate(const ModelFolder& folder, const Parameter& parameter, WeightInit start);
  std::optional<LowRankUpdate> read_update(const ModelFolder& folder, const Entry& entry);
  void refuse_unused_adapter_tensors(WeightInit start) const;

  std::unique_ptr<WeightFiles> files_;
  std::shared_ptr<const WeightFiles> adapter_;
  std::set<const StoredTensor*> used_;
  std::vector<Entry> entries_;
  std::unique_ptr<TransposedReader> transposed_ = std::make_unique<TransposedReader>();
  OutputStart outputs_;
  int64_t stored_outputs_ = 0;
};

}  // namespace tightfit
