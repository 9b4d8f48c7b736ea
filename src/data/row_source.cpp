#include "data/row_source.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit {
namespace {

constexpr int kRowsToGuessFrom = 20;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  const size_t start = text.find_first_not_of(spaces);
  return start == std::string_view::npos ? "" : text.substr(start, text.find_last_not_of(spaces) + 1 - start);
}

}  // namespace

std::vector<TextRow> RowChunk::texts() const {
  std::vector<TextRow> texts(rows());
  for (size_t row = 0; row < rows(); ++row) {
    texts[row].first = first[row];
    if (second.size() > 0) texts[row].second = second[row];
  }
  return texts;
}

RowSource::RowSource(TableRequest request) : request_(std::move(request)), table_(request_.path, request_.header) {
  for (const std::string& name : request_.text) text_columns_.push_back(require_column(name, request_.text_flag));
  find_labels();
  find_id();
}

std::string RowSource::id_name() const {
  if (id_column_) return table_.columns()[*id_column_];
  return std::ranges::count(request_.labels, "id") == 0 ? "id" : "row";
}

bool RowSource::next(RowChunk& chunk, size_t most_rows) {
  chunk = {.labels = {request_.path.string(), has_labels() ? request_.labels : std::vector<std::string>{}}};
  while (chunk.rows() < most_rows && chunk.first.bytes() + chunk.second.bytes() < kChunkBytes &&
         rows_read_ < request_.most_rows && table_.next()) {
    const size_t earlier_bytes = chunk.first.bytes() + chunk.second.bytes();
    chunk.first.push_back(table_[text_columns_[0]]);
    if (text_columns_.size() > 1) chunk.second.push_back(table_[text_columns_[1]]);
    size_t record_bytes = 0;
    for (size_t column = 0; column < table_.columns().size(); ++column) record_bytes += table_[column].size();
    longest_ = {std::max(longest_.texts, chunk.first.bytes() + chunk.second.bytes() - earlier_bytes),
                std::max(longest_.all_columns, record_bytes)};
    chunk.ids.push_back(id_column_ ? std::string(table_[*id_column_]) : std::to_string(rows_read_));
    for (const size_t column : label_columns_) chunk.labels.cells.push_back(trimmed(table_[column]));
    chunk.labels.lines.push_back(table_.line());
    const auto is_empty = [&](size_t column) { return trimmed(table_[column]).empty(); };
    if (std::ranges::all_of(text_columns_, is_empty) && empty_rows_++ == 0) first_empty_line_ = table_.line();
    ++rows_read_;
  }
  return chunk.rows() > 0;
}

std::string RowSource::note_on_empty_texts() const {
  if (empty_rows_ == 0) return "";
  return fmt::format("{}: the text is empty in {} of {}, first on line {}.", request_.path.string(),
                     with_commas(empty_rows_), counted(rows_read_, "row"), first_empty_line_);
}

size_t RowSource::require_column(const std::string& name, std::string_view flag) {
  if (const auto column = table_.find_column(name)) return *column;
  const std::vector<std::string>& columns = table_.columns();
  const std::string problem = fmt::format("{}: there is no column {}. It has {}.", request_.path.string(),
                                          in_quotes(name), quoted_list(columns));
  if (columns.size() == 1 && columns[0].find_first_of(";|,") != std::string::npos) {
    refuse("{}\nSeparate the columns with commas, or with tabs in a .tsv file.", problem);
  }
  if (request_.header && name.find_first_not_of("0123456789") == std::string::npos) {
    refuse("{}\nIf the first line is a row, pass --no-header.", problem);
  }
  if (name.find(',') != std::string::npos) refuse("{}\nPut spaces between several names, not commas.", problem);
  std::string guess = closest_word(name, columns);
  if (guess.empty() && flag == request_.text_flag) guess = wordiest_column();
  if (guess.empty() && flag == "--id") refuse("{}\nAdd that column, name another, or leave --id out.", problem);
  if (guess.empty()) refuse("{}\nName one of them with {}. The header must be the first line.", problem, flag);
  refuse("{}\nDid you mean {} {}?", problem, flag, in_quotes(guess));
}

void RowSource::find_labels() {
  const auto is_text = [&](const std::string& name) { return std::ranges::count(request_.text, name) > 0; };
  const auto is_present = [&](const std::string& name) { return !is_text(name) && table_.find_column(name); };
  if (request_.labels_optional && std::ranges::none_of(request_.labels, is_present)) return;
  for (const std::string& name : request_.labels) {
    if (is_text(name) || std::ranges::count(request_.labels, name) > 1) {
      refuse("--label: the column {} is named twice, as a label or as text.\nName each column once.", in_quotes(name));
    }
    label_columns_.push_back(require_column(name, "--label"));
  }
}

void RowSource::find_id() {
  const auto is_label = [&](std::string_view name) { return std::ranges::count(request_.labels, name) > 0; };
  if (!request_.id.empty() && (!request_.id_optional || table_.find_column(request_.id))) {
    if (is_label(request_.id)) refuse("--id: {} is a label.\nName another column.", in_quotes(request_.id));
    id_column_ = require_column(request_.id, "--id");
  } else if (!is_label("id")) {
    id_column_ = table_.find_column("id");
  }
}

// Of the columns with no other use, or "". It uses up rows, so it serves only a refusal.
std::string RowSource::wordiest_column() {
  const std::vector<std::string>& columns = table_.columns();
  std::vector<size_t> bytes(columns.size());
  for (int row = 0; row < kRowsToGuessFrom && table_.next(); ++row) {
    for (size_t i = 0; i < columns.size(); ++i) bytes[i] += table_[i].size();
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool has_a_use = columns[i] == "id" || columns[i] == request_.id ||
                           std::ranges::count(request_.labels, columns[i]) + std::ranges::count(text_columns_, i) > 0;
    if (has_a_use) bytes[i] = 0;
  }
  const auto most = std::ranges::max_element(bytes);
  return *most == 0 ? "" : columns[static_cast<size_t>(most - bytes.begin())];
}

}  // namespace tightfit
