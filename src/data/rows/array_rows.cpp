#include "data/rows/array_rows.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/attention_mask.h"
#include "data/cells/id_list.h"
#include "data/rows/label_list.h"

namespace tightfit {

ArrayRows::ArrayRows(TableRequest request) : request_(std::move(request)), ids_(request_.path) {
  check_ids();
  if (!request_.mask_array.empty()) open_mask();
  if (!request_.label_array.empty()) open_labels();
}

void ArrayRows::check_ids() const {
  if (ids_.dimensions() == 1) {
    refuse("{}: has the shape {}, and token ids need (rows, length).\nSave an array with one row for each example.",
           ids_.name(), ids_.shape());
  }
  if (ids_.holds_bools() || ids_.float_bytes() == 2) {
    refuse("{}: holds {}, which cannot be token ids.\nSave the tokenizer's ids as int32.", ids_.name(),
           ids_.holds_bools() ? "bools" : "16-bit floats");
  }
}

void ArrayRows::open_mask() {
  const NpyArray& mask = mask_.emplace(request_.mask_array);
  if (mask.rows() != ids_.rows() || mask.width() != ids_.width()) {
    refuse("{}: has the shape {}, and {} has {}.\nGive {} the attention mask of those ids.", mask.name(), mask.shape(),
           ids_.name(), ids_.shape(), request_.flag("mask"));
  }
}

void ArrayRows::open_labels() {
  const NpyArray& labels = labels_.emplace(request_.label_array);
  if (labels.rows() != ids_.rows()) {
    refuse("{}: has {}, and {} has {}.\nGive {} the labels of those ids, in the same order.", labels.name(),
           counted(labels.rows(), "row"), ids_.name(), with_commas(ids_.rows()), request_.flag("labels"));
  }
  const bool infers_lists = request_.lists == LabelLists::inferred || request_.lists == LabelLists::targets;
  if (infers_lists && !request_.list_names.empty()) check_list_names();
  label_names_ = request_.list_names.empty() ? request_.labels : request_.list_names;
  if (label_names_.empty())
    label_names_ = labels.width() == 1 ? std::vector<std::string>{"label"} : numbered_names("label", labels.width());
  if (label_names_.size() != labels.width()) {
    refuse("{}: has the shape {}, and the labels are {}.\nSave an array with {}.", labels.name(), labels.shape(),
           quoted_list(label_names_), counted(std::ssize(label_names_), "column"));
  }
  for (const std::string& name : request_.labels) {
    if (std::ranges::count(request_.labels, name) > 1) {
      refuse("--label: {} is named twice.\nGive each column a name of its own.", in_quotes(name));
    }
  }
}

void ArrayRows::check_list_names() const {
  const std::vector<std::string>& names = request_.list_names;
  if (request_.labels.size() > 1 && request_.labels != names)
    refuse("--label and --label-names both name the columns of {}.\nPass one of them.", labels_->name());
  check_label_names(names, labels_->width(), "a row of " + labels_->name());
}

// The array has no column of lists, but the run's other tables may have one.
std::string ArrayRows::list_column() const {
  const bool is_named = labels_ && request_.labels.size() == 1 && request_.labels != label_names_;
  return is_named ? request_.labels.front() : "";
}

std::string ArrayRows::description() const {
  return fmt::format("token ids of shape {}{}", ids_.shape(), mask_ ? ", with the mask " + mask_->name() : "");
}

bool ArrayRows::next(RowChunk& chunk, size_t most_rows) {
  chunk = {.labels = {.file = request_.label_array.string(),
                      .columns = label_names_,
                      .in_array = true,
                      .list_column = list_column()}};
  chunk.is_masked = has_mask();
  const int64_t end = std::min(ids_.rows(), request_.most_rows);
  size_t id_bytes = 0;
  for (; row_ < end && chunk.rows() < most_rows && id_bytes + chunk.labels.cells.held_bytes() < kChunkBytes; ++row_) {
    id_bytes += chunk.token_ids.emplace_back(read_ids()).size() * kBytesPerGivenId;
    chunk.ids.push_back(std::to_string(row_));
    if (labels_) read_labels(chunk.labels.cells);
    chunk.labels.lines.push_back(row_);
  }
  return chunk.rows() > 0;
}

std::string ArrayRows::place(const RowChunk& chunk, size_t row) const {
  return fmt::format("{}, row {}", ids_.name(), chunk.labels.lines[row]);
}

LongestRow ArrayRows::longest() const {
  // This bounds a label that is printed as the shortest text that gives its value back.
  constexpr size_t kMostLabelBytes = 32;
  return {ids_.width() * kBytesPerGivenId, ids_.width() * sizeof(double) + label_names_.size() * kMostLabelBytes};
}

std::string ArrayRows::place_in(const NpyArray& array) const { return fmt::format("{}, row {}", array.name(), row_); }

std::vector<int64_t> ArrayRows::read_ids() {
  std::span<const double> values = ids_.row(row_);
  if (mask_) values = under_mask(values, mask_->row(row_), [&] { return place_in(*mask_); });
  std::vector<int64_t> ids;
  ids.reserve(values.size());
  for (const double value : values) {
    const std::optional<int64_t> id = as_whole_number(value);
    if (!id) refuse("{}: {} is not a token id.\nSave the tokenizer's ids as int32.", place_in(ids_), value);
    ids.push_back(*id);
  }
  return ids;
}

// The labels are turned into text, so that they mean just what they would in a table.
void ArrayRows::read_labels(StringList& cells) {
  for (const double value : labels_->row(row_)) {
    if (std::isnan(value) && labels_->width() > 1) {
      cells.push_back("");
      continue;
    }
    if (!std::isfinite(value)) {
      refuse("{}: the label is {}.\nFill it in, or remove the row from each array.", place_in(*labels_), value);
    }
    cells.push_back(labels_->float_bytes() == sizeof(float) ? fmt::format("{}", static_cast<float>(value))
                                                            : fmt::format("{}", value));
  }
}

}  // namespace tightfit
