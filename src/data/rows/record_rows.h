// Reads the records of a FASTA file, or the lines of a .txt file, as rows without labels or other columns.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "data/cells/row_tally.h"
#include "data/cells/text_template.h"
#include "data/rows/row_source.h"
#include "data/tables/text_records.h"

namespace tightfit {

class RecordRows final : public RowSource {
 public:
  // For windows, a long record is returned in pieces of about this size, and of at most 1.5 times this size.
  static constexpr size_t kPieceBytes = size_t{1} << 16U;

  // The request's format must be set. Refuses a request that needs columns.
  RecordRows(TableRequest request, TextFile file);

  const TableRequest& request() const override { return request_; }
  std::vector<std::string> label_names() const override { return {}; }
  std::string id_name() const override { return request_.name_of_own_ids(); }
  bool holds_token_ids() const override { return false; }
  std::string description() const override;
  bool next(RowChunk& chunk, size_t most_rows) override;
  std::string place(const RowChunk& chunk, size_t row) const override { return chunk.labels.row_place(row); }
  std::vector<std::string> layouts() const override;
  LongestRow longest() const override { return longest_; }
  std::vector<std::string> notes() const override;
  std::optional<double> share_read() const override { return records_->share_read(); }

 private:
  void check_request() const;
  bool start_record();
  // Returns the bytes that it adds.
  size_t append_piece(RowChunk& chunk);

  TableRequest request_;
  std::optional<TextTemplate> template_;  // has one column, which the record's text fills
  bool looks_like_a_table_;
  std::unique_ptr<TextRecords> records_;
  int64_t records_read_ = 0;
  // These three describe the current record.
  std::string text_;  // read, and not yet returned
  bool has_unread_text_ = false;
  bool is_begun_ = false;

  LongestRow longest_;
  RowTally empty_texts_;
  RowTally headers_;  // lines that start like a FASTA header
};

}  // namespace tightfit
