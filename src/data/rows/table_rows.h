// Reads the requested columns of a table. A text column holds token ids if its first rows are mostly lists of numbers.
#pragma once

#include <optional>

#include "data/cells/decimal_marks.h"
#include "data/cells/row_tally.h"
#include "data/cells/text_template.h"
#include "data/rows/choice_columns.h"
#include "data/rows/id_columns.h"
#include "data/rows/row_source.h"
#include "data/tables/table_reader.h"

namespace tightfit {

class TableRows final : public RowSource {
 public:
  // Refuses a missing column, with a suggestion.
  TableRows(TableRequest request, TextFile file);

  const TableRequest& request() const override { return request_; }
  std::vector<std::string> label_names() const override { return label_names_; }
  std::string list_column() const override { return list_column_; }
  std::string id_name() const override;
  std::vector<std::string> columns() const override { return table_.columns(); }
  bool has_other(size_t number) const override { return other_columns_.at(number).has_value(); }
  bool holds_token_ids() const override { return token_ids_.has_value(); }
  bool has_mask() const override { return token_ids_ && token_ids_->has_mask(); }
  std::string description() const override;
  bool next(RowChunk& chunk, size_t most_rows) override;
  std::string place(const RowChunk& chunk, size_t row) const override;
  std::vector<std::string> layouts() const override;
  LongestRow longest() const override { return longest_; }
  std::vector<std::string> notes() const override;
  std::optional<double> share_read() const override { return table_.format().file().share_read(); }

 private:
  const std::vector<std::string>& text_names() const { return template_ ? template_->columns() : request_.text; }
  size_t require_column(const std::string& name, std::string_view flag);
  void find_labels();
  void detect_label_lists();
  void find_id();
  void detect_token_ids();
  void detect_tagging();
  void find_choices();
  void append_listed_words(RowChunk& chunk) const;
  void refuse_unusable_texts() const;
  // Returns the bytes that it adds.
  size_t append_input(RowChunk& chunk);
  void append_labels(LabelCells& labels);
  size_t append_others(RowChunk& chunk);

  TableRequest request_;
  std::optional<TextTemplate> template_;
  TableReader table_;
  DecimalMarks decimals_;
  std::vector<size_t> text_columns_;
  std::vector<size_t> label_columns_;
  std::vector<std::string> label_names_;
  std::string list_column_;
  std::optional<size_t> id_column_;
  std::vector<std::optional<size_t>> other_columns_;
  std::optional<IdColumns> token_ids_;
  std::optional<ChoiceColumns> choices_;
  bool lists_words_ = false;
  std::vector<bool> has_text_;  // of each text column, in the rows so far
  int64_t rows_read_ = 0;
  LongestRow longest_;
  RowTally empty_texts_;
  RowTally texts_like_lists_;
  RowTally bare_numbers_;
};

}  // namespace tightfit
