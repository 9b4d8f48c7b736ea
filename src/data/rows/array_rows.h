// Reads rows from a .npy file of token ids, and from those of its mask and labels if any. Rows are numbered from 0.
#pragma once

#include <optional>

#include "data/files/npy_array.h"
#include "data/rows/row_source.h"

namespace tightfit {

class ArrayRows final : public RowSource {
 public:
  // Refuses arrays whose shapes do not agree.
  explicit ArrayRows(TableRequest request);

  const TableRequest& request() const override { return request_; }
  std::vector<std::string> label_names() const override { return label_names_; }
  std::string list_column() const override;
  std::string id_name() const override { return request_.name_of_own_ids(); }
  bool holds_token_ids() const override { return true; }
  bool has_mask() const override { return mask_.has_value(); }
  std::string description() const override;
  bool next(RowChunk& chunk, size_t most_rows) override;
  std::string place(const RowChunk& chunk, size_t row) const override;
  LongestRow longest() const override;
  std::optional<double> share_read() const override {
    return static_cast<double>(row_) / static_cast<double>(ids_.rows());
  }

 private:
  void check_ids() const;
  void open_mask();
  void open_labels();
  void check_list_names() const;
  std::string place_in(const NpyArray& array) const;

  std::vector<int64_t> read_ids();
  void read_labels(StringList& cells);

  TableRequest request_;
  NpyArray ids_;
  std::optional<NpyArray> mask_;
  std::optional<NpyArray> labels_;
  std::vector<std::string> label_names_;
  int64_t row_ = 0;
};

}  // namespace tightfit
