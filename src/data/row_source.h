#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/label_cells.h"
#include "data/table_reader.h"
#include "text/tokenizer.h"

namespace tightfit {

// A chunk ends with the row that takes its text past this.
inline constexpr size_t kChunkBytes = size_t{1} << 20U;

// Which parts of a table to read.
struct TableRequest {
  Path path;
  bool header = true;
  std::vector<std::string> text;          // one column, or a pair
  std::string_view text_flag = "--text";  // the flag that names them, for messages
  std::vector<std::string> labels;
  bool labels_optional = false;  // a table that has none of them is unlabelled
  std::string id;                // "" is the column `id` if there is one, else the row's number from 0
  bool id_optional = false;      // a table that lacks it is treated as if none was named
  int64_t most_rows = std::numeric_limits<int64_t>::max();
};

// In bytes, among the rows that have been read.
struct LongestRow {
  size_t texts = 0;
  size_t all_columns = 0;
};

struct RowChunk {
  StringList first;
  StringList second;  // empty without pairs
  StringList ids;
  LabelCells labels;  // its `lines` are filled even without labels

  size_t rows() const { return first.size(); }
  std::vector<TextRow> texts() const;
};

// The requested columns of a table, in chunks of bounded size.
class RowSource {
 public:
  // Refuses a missing column, with a suggestion.
  explicit RowSource(TableRequest request);

  const TableRequest& request() const { return request_; }
  bool has_labels() const { return !label_columns_.empty(); }
  std::string id_name() const;
  // Replaces `chunk` with up to `most_rows` more rows. False when none are left.
  bool next(RowChunk& chunk, size_t most_rows);
  LongestRow longest() const { return longest_; }
  // On the rows read so far, or "". An empty text is a row like any other, but may be a sum line or a failed export.
  std::string note_on_empty_texts() const;

 private:
  size_t require_column(const std::string& name, std::string_view flag);
  void find_labels();
  void find_id();
  std::string wordiest_column();

  TableRequest request_;
  TableReader table_;
  std::vector<size_t> text_columns_;
  std::vector<size_t> label_columns_;
  std::optional<size_t> id_column_;
  int64_t rows_read_ = 0;
  LongestRow longest_;
  int64_t empty_rows_ = 0;
  int64_t first_empty_line_ = 0;
};

}  // namespace tightfit
