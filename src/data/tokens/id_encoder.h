// Prepares the user's own token ids for a model: removes their padding, checks them, and truncates them.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "data/rows/row_source.h"
#include "data/tokens/encoded_row.h"
#include "data/tokens/special_ids.h"
#include "data/tokens/text_encoder.h"

namespace tightfit {

struct IdSettings {
  SpecialIds special;
  EncodeOptions options;
  ModelLimits limits;
  bool pad_is_recorded = false;  // the model was trained on ids from which the same padding was taken
};

class IdEncoder {
 public:
  // Refuses a length that the model cannot take. `source` must outlive this object.
  IdEncoder(IdSettings settings, const RowSource& source);

  int64_t vocabulary_size() const { return settings_.limits.vocabulary_size; }
  // These two refuse rows whose padding cannot be told from their tokens.
  std::vector<Encoding> encode(const RowChunk& chunk);
  // Cuts all of one row's ids into windows of about equal length. Each gets the row's opening and closing token.
  std::vector<Encoding> encode_in_windows(const RowChunk& chunk, size_t row);
  // Gives each row those windows as its sequences under --truncate windows, and else one.
  std::vector<EncodedRow> encode_rows(const RowChunk& chunk);

  // Describes the source to the user, and says what counts as padding.
  std::string description() const;
  // Reports the runs of one id so far that were read as tokens, because the padding id is known to be another.
  std::vector<std::string> notes() const;

 private:
  // Holds one row without its padding.
  struct Tokens {
    std::span<const int64_t> ids;
    size_t second_segment;  // where token type 1 starts; `ids.size()` when every token has type 0
  };

  bool is_end(int64_t id) const;
  std::string mask_remedy() const;
  Tokens checked_tokens(const RowChunk& chunk, size_t row);
  std::span<const int64_t> without_padding(const RowChunk& chunk, size_t row);
  size_t second_segment(const RowChunk& chunk, size_t row, std::span<const int64_t> ids) const;
  void refuse_unknown_padding() const;
  Encoding cut_to_length(Tokens tokens) const;

  IdSettings settings_;
  const RowSource& source_;
  int64_t unmasked_rows_ = 0;
  bool has_met_padding_ = false;
  // For each token id, this counts the rows that start or end in a run of it once their padding is gone.
  std::map<int64_t, int64_t> rows_with_runs_;
};

}  // namespace tightfit
