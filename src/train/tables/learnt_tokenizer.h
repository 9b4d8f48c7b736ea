// Learns a tokenizer from the training texts, for --train-tokenizer.
#pragma once

#include <cstddef>
#include <cstdint>

#include <optional>
#include "base/files.h"
#include "base/temporary_folder.h"

namespace tightfit {

struct ModelFolder;
struct TableRequest;
class Observer;

// It learns a byte-level BPE from a bounded sample of a table's texts. The same texts and seed give the same one.
class LearntTokenizer {
 public:
  LearntTokenizer(const TableRequest& texts, const ModelFolder& model, int64_t size, uint64_t seed, Observer& observer);

  // Holds the tokenizer's files, and the model's config with their vocabulary and special ids, while this lives.
  const Path& folder() const { return folder_->path(); }
  // Returns a bound on the host memory that learning took, from sizes alone.
  size_t peak_bytes() const { return peak_bytes_; }

 private:
  std::optional<TemporaryFolder> folder_;
  size_t peak_bytes_ = 0;
};

}  // namespace tightfit
