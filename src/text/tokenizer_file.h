#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace tightfit::text {

// Many short strings in one allocation.
class StringList {
 public:
  void push_back(std::string_view text) {
    bytes_ += text;
    starts_.push_back(static_cast<uint32_t>(bytes_.size()));
  }
  size_t size() const { return starts_.size() - 1; }
  std::string_view operator[](size_t i) const { return {bytes_.data() + starts_[i], starts_[i + 1] - starts_[i]}; }

 private:
  std::string bytes_;
  std::vector<uint32_t> starts_{0};
};

// The large parts of a tokenizer's model.
struct ModelTables {
  StringList tokens;
  std::vector<int32_t> ids;
  std::vector<double> scores;  // Unigram only
  StringList merges;           // BPE only: left, right, left, right, ...
};

struct TokenizerFile {
  // All but the tables. The model has a "type" even where the file is too old to give one.
  JsonFields pipeline;
  ModelTables tables;
};

TokenizerFile read_tokenizer_file(const Path& path);
// The tokens and ids of a vocab.json.
ModelTables read_vocabulary_file(const Path& path);

}  // namespace tightfit::text
