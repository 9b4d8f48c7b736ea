#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/example.h"
#include "data/id_encoder.h"
#include "data/row_source.h"
#include "data/targets.h"
#include "data/text_encoder.h"
#include "data/token_store.h"

namespace tightfit {

// A whole table, ready for a model. Its text is gone.
struct Dataset {
  TokenStore tokens;
  std::string id_name;
  StringList ids;
  Targets targets;             // of no rows when the table is unlabelled
  std::vector<float> weights;  // of each row in the loss; empty for all ones
  // Where the rows came from. Its `others` are --keep-columns and --by, and are empty where the table lacks them.
  TableRequest request;
  std::vector<StringList> others;
  int64_t unknown_tokens = 0;  // counted only in text
  // Of what was held while it was read.
  LongestRow longest;
  size_t dropped_text_bytes = 0;  // weights, groups, folds and a block of labels, as they were written

  bool has_targets() const { return targets.rows() > 0; }
  // The cells of one of the other columns; null if it was not read.
  const StringList* other(std::string_view name) const;
};

// Tokenises all of `source`, and leaves its labels in `labels` for the caller to turn into targets.
// `on_chunk` hears of the store as it grows.
Dataset read_dataset(RowSource& source, const TextEncoder& encoder, LabelSpool& labels,
                     const std::function<void(const TokenStore&)>& on_chunk);
// The same for a source of token ids.
Dataset read_dataset(RowSource& source, IdEncoder& encoder, LabelSpool& labels,
                     const std::function<void(const TokenStore&)>& on_chunk);

// Holds the memory that Examples point into, and reuses it from call to call.
class ExampleBuffer {
 public:
  // Valid until the next call.
  std::span<const Example> gather(const Dataset& data, std::span<const uint32_t> rows, bool with_targets = true);

 private:
  std::vector<int32_t> ids_;
  std::vector<float> targets_;
  std::vector<Example> examples_;
};

}  // namespace tightfit
