// Reads a whole table into a tokenised Dataset, and gathers its rows as Examples for a model.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/labels/targets.h"
#include "data/rows/row_source.h"
#include "data/splits/groups.h"
#include "data/tokens/example.h"
#include "data/tokens/id_encoder.h"
#include "data/tokens/row_ids.h"
#include "data/tokens/text_encoder.h"
#include "data/tokens/token_store.h"
#include "data/tokens/word_store.h"

namespace tightfit {

// A Dataset keeps a table's tokens, but not its text.
struct Dataset {
  TokenStore tokens;
  std::string id_name;
  RowIds ids;
  Targets targets;             // of no rows when the table is unlabelled
  std::vector<float> weights;  // of each row in the loss; empty for all ones
  // The rows came from this request. Its `others` are --keep-columns and --by, and are empty if the table lacks them.
  TableRequest request;
  std::vector<StringList> others;   // a cell for each record
  std::vector<uint64_t> text_keys;  // of each row, unless the rows are token ids or windows
  int64_t unknown_tokens = 0;       // counted only in text
  int64_t records = 0;              // that were read; in windows, each has become any number of rows
  bool calls_for_uppercase = false;
  Path cached_in;                             // the folder, if an earlier job tokenised it
  std::vector<std::string> storage_warnings;  // about where the tokens are stored
  // These three measure the memory that was held while the table was read.
  LongestRow longest;
  size_t chunk_bytes = 0;         // of all its chunks together
  size_t dropped_text_bytes = 0;  // weights, groups, folds and a block of labels, as they were written

  WordStore words;                      // of rows that are tagged
  std::optional<Groups> groups;         // of a ranking's candidates
  std::vector<uint32_t> group_numbers;  // of each row, from --group or else --fold-column; empty without either

  // Returns the memory that the Dataset holds, apart from its targets and `text_keys`.
  size_t held_bytes() const;
  bool has_targets() const { return targets.rows() > 0; }
  // Returns the cells of one of the other columns, or null if it was not read.
  const StringList* other(std::string_view name) const;
};

// Says how far one pass over a source has come.
struct ReadingProgress {
  bool tokenising = false;
  int64_t records = 0;
  int64_t tokens = 0;
  std::optional<double> share;  // nothing for a pipe
  double seconds = 0;
};
using ReadingListener = std::function<void(const ReadingProgress&)>;

// Tokenises all of `source`, and leaves its labels in `labels` for the caller to turn into targets.
// A file is first read through, which checks its rows and gives the key of its tokens in the cache. If they are not
// there, it is read again. A pipe is read once and not cached, as are rows that are tagged or have several sequences.
Dataset read_dataset(RowSource& source, const TextEncoder& encoder, LabelSpool& labels, const ReadingListener& listen);
// This overload takes a source of token ids, which is read once.
Dataset read_dataset(RowSource& source, IdEncoder& encoder, LabelSpool& labels, const ReadingListener& listen);

// Holds the memory that Examples point into, and reuses it from call to call.
class ExampleBuffer {
 public:
  // The result is valid until the next call.
  std::span<const Example> gather(const Dataset& data, std::span<const uint32_t> rows, bool with_targets = true);

 private:
  std::vector<int32_t> ids_;
  std::vector<float> targets_;
  std::vector<Sequence> sequences_;
  std::vector<int32_t> places_;
  std::vector<Example> examples_;
};

}  // namespace tightfit
