#include "data/rows/joined_rows.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/column_names.h"
#include "data/files/file_checks.h"
#include "data/files/python_files.h"

namespace tightfit {
namespace {

bool has_id_column(const RowSource& source) {
  const std::string id = folded_name(source.id_name());
  return std::ranges::count(source.columns(), id, folded_name) > 0;
}

void require_alike(const RowSource& first, const RowSource& other) {
  const auto require = [&](bool in_first, bool in_other, std::string_view what) {
    if (in_first == in_other) return;
    refuse("--train: {} has {}, and {} has not.\nGive all the files the same columns.",
           (in_first ? first : other).request().path.string(), what,
           (in_first ? other : first).request().path.string());
  };
  require(first.holds_token_ids(), other.holds_token_ids(), "token ids");
  if (!first.request().further_may_lack_labels) require(first.has_labels(), other.has_labels(), "the labels");
  require(has_id_column(first), has_id_column(other), "a column of ids");
  const std::vector<OtherColumn>& others = first.request().others;
  for (size_t number = 0; number < others.size(); ++number)
    require(first.has_other(number), other.has_other(number), "the column " + in_quotes(others[number].name));
}

}  // namespace

JoinedRows::JoinedRows(TableRequest request) : request_(std::move(request)) {
  for (const Path& path : request_.paths()) {
    if (is_npy_file(path))
      refuse("--train: {} is an array, and only tables and texts can be joined.\nJoin arrays with numpy.concatenate.",
             path.string());
  }
  TableRequest own = request_;
  own.further.clear();
  first_ = open_rows(std::move(own));
  request_.format = first_->request().format;
  request_.dialect = first_->request().dialect;
  request_.tagging = first_->request().tagging;
  request_.tag_unit = first_->request().tag_unit;
  request_.text = first_->request().text;
  request_.labels = first_->request().labels;
  // Check every header now, so that a bad last file fails early. Only one is open at once, as there may be thousands.
  for (FurtherFile& file : request_.further) {
    if (!can_be_read_again(file.path) && is_present(file.path)) continue;
    const std::unique_ptr<RowSource> source = open_further(file);
    file.format = source->request().format;
    file.dialect = source->request().dialect;
  }
}

std::unique_ptr<RowSource> JoinedRows::open_further(const FurtherFile& file) const {
  TableRequest request = first_->request();
  request.path = file.path;
  request.format = file.format;
  request.dialect = file.dialect;
  request.most_rows -= records_;
  request.first_row_number = records_;
  request.labels_optional |= request.further_may_lack_labels;
  request.text_optional |= first_->request().format == FileFormat::conll;
  if (!list_column().empty()) request.expect_labels(label_names(), list_column());
  if (list_column().empty()) request.lists = LabelLists::none;
  std::unique_ptr<RowSource> source = open_rows(std::move(request));
  require_alike(*first_, *source);
  return source;
}

bool JoinedRows::next(RowChunk& chunk, size_t most_rows) {
  while (files_done_ <= request_.further.size()) {
    const bool has_rows = present().next(chunk, most_rows);
    const LongestRow own = present().longest();
    longest_ = {std::max(longest_.texts, own.texts), std::max(longest_.all_columns, own.all_columns)};
    for (size_t row = 0; row < chunk.rows(); ++row) records_ += chunk.continues(row) ? 0 : 1;
    if (has_rows && !present().has_labels() && has_labels()) {
      chunk.labels.columns = label_names();
      chunk.labels.list_column = list_column();
      for (size_t cell = 0; cell < chunk.rows() * chunk.labels.columns.size(); ++cell)
        chunk.labels.cells.push_back(LabelCells::kMissing);
    }
    if (has_rows) return true;
    std::ranges::move(present().layouts(), std::back_inserter(layouts_));
    std::ranges::move(present().notes(), std::back_inserter(notes_));
    if (records_ == request_.most_rows) files_done_ = request_.further.size();
    if (files_done_ < request_.further.size()) later_ = open_further(request_.further[files_done_]);
    ++files_done_;
  }
  return false;
}

std::optional<double> JoinedRows::share_read() const {
  const double done = static_cast<double>(files_done_) + present().share_read().value_or(0);
  return std::min(1.0, done / static_cast<double>(1 + request_.further.size()));
}

}  // namespace tightfit
