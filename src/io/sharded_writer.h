#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/safetensors_writer.h"

namespace tightfit {

// Streams a model's tensors into an existing folder: `model.safetensors` if they fit one shard, and otherwise
// Transformers' numbered shards with `model.safetensors.index.json`. A tensor is never split.
// The folder's earlier weights stay as they are until `commit`.
class ShardedWriter {
 public:
  ShardedWriter(const Path& folder, std::span<const TensorHeading> tensors, DType dtype,
                uint64_t shard_bytes = uint64_t{2} << 30U);
  ShardedWriter(const ShardedWriter&) = delete;
  ShardedWriter& operator=(const ShardedWriter&) = delete;
  ~ShardedWriter();

  // The next elements, in the order of the headings.
  void append(std::span<const float> values);
  void commit();

 private:
  std::string shard_name(size_t shard) const;
  Path waiting_path(size_t shard) const;
  void open_shard();
  void write_index() const;

  Path folder_;
  DType dtype_;
  std::vector<std::vector<TensorHeading>> shards_;
  size_t shard_ = 0;
  std::unique_ptr<SafetensorsWriter> writer_;
};

}  // namespace tightfit
