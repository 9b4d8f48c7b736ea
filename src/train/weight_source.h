#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/random.h"
#include "graph/model.h"
#include "io/weight_files.h"
#include "train/model_folder.h"

namespace tightfit {

enum class Start : uint8_t {
  random,
  pretrained,  // the head is random where the files lack it
  relabelled,  // likewise, and the output layer always is
  trained      // the files have every parameter
};

// Each parameter's first values, from the model's files or from the seed. Any part can be read at any time.
class WeightSource {
 public:
  // Refuses files that do not match the model.
  WeightSource(const ModelFolder& folder, const Model& model, Start start, uint64_t seed);

  // Whether the output layer comes from the files.
  bool has_trained_output() const;
  // Elements `first`, `first + 1`, ... of the parameter, as a checkpoint holds it.
  void read(size_t parameter, int64_t first, std::span<float> out) const;

 private:
  struct Entry {
    Parameter parameter;
    const StoredTensor* stored;  // null for a random one
    Key key;
  };

  const StoredTensor* locate(const ModelFolder& folder, const Parameter& parameter, Start start) const;

  std::unique_ptr<WeightFiles> files_;
  std::vector<Entry> entries_;
  float deviation_;
};

}  // namespace tightfit
