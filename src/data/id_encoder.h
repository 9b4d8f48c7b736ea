#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "data/row_source.h"
#include "data/special_ids.h"
#include "data/text_encoder.h"

namespace tightfit {

struct IdSettings {
  SpecialIds special;
  EncodeOptions options;
  ModelLimits limits;
};

// Makes one source's token ids fit for a model: without their padding, checked, and cut to length.
class IdEncoder {
 public:
  // Refuses a length that the model cannot take. `source` outlives it.
  IdEncoder(IdSettings settings, const RowSource& source);

  int64_t vocabulary_size() const { return settings_.limits.vocabulary_size; }
  std::vector<Encoding> encode(const RowChunk& chunk);
  // All of one row's ids, in rows of about equal length. Each opens and closes as the whole did.
  std::vector<Encoding> encode_in_windows(const RowChunk& chunk, size_t row);
  // For people: the source's description, with what counts as padding.
  std::string description() const;
  // On the rows so far, where padding may have been told from tokens wrongly.
  std::vector<std::string> notes() const;

 private:
  bool has_mask() const { return !source_.request().mask_array.empty(); }
  bool is_end(int64_t id) const;
  std::span<const int64_t> checked_ids(const RowChunk& chunk, size_t row);
  std::span<const int64_t> without_padding(std::span<const int64_t> ids);
  Encoding cut_to_length(std::span<const int64_t> ids) const;

  IdSettings settings_;
  const RowSource& source_;
  int64_t rows_ = 0;
  // By id, the rows that start or end in a run of it once their padding is gone.
  std::map<int64_t, int64_t> rows_with_runs_;
};

}  // namespace tightfit
