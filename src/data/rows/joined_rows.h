// Reads the rows of several files, one after another. The same request opens each, so columns are matched by name.
#pragma once

#include <memory>

#include "data/rows/row_source.h"

namespace tightfit {

class JoinedRows final : public RowSource {
 public:
  // Refuses files that differ in whether they have token ids, labels, an id column or another requested column.
  explicit JoinedRows(TableRequest request);

  const TableRequest& request() const override { return request_; }
  std::vector<std::string> label_names() const override { return first_->label_names(); }
  std::string list_column() const override { return first_->list_column(); }
  std::string id_name() const override { return first_->id_name(); }
  std::vector<std::string> columns() const override { return first_->columns(); }
  bool has_other(size_t number) const override { return first_->has_other(number); }
  bool holds_token_ids() const override { return first_->holds_token_ids(); }
  bool has_mask() const override { return first_->has_mask(); }
  std::string description() const override { return first_->description(); }
  bool next(RowChunk& chunk, size_t most_rows) override;
  std::string place(const RowChunk& chunk, size_t row) const override { return first_->place(chunk, row); }
  std::vector<std::string> layouts() const override { return layouts_; }
  LongestRow longest() const override { return longest_; }
  std::vector<std::string> notes() const override { return notes_; }
  std::optional<double> share_read() const override;

 private:
  RowSource& present() const { return later_ ? *later_ : *first_; }
  std::unique_ptr<RowSource> open_further(const FurtherFile& file) const;

  TableRequest request_;
  std::unique_ptr<RowSource> first_;
  std::unique_ptr<RowSource> later_;
  size_t files_done_ = 0;
  int64_t records_ = 0;
  LongestRow longest_;
  // These two cover the files that have been read to their end.
  std::vector<std::string> layouts_;
  std::vector<std::string> notes_;
};

}  // namespace tightfit
