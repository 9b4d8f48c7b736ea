#include "data/table_rows.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/column_names.h"
#include "data/id_list.h"
#include "data/label_list.h"
#include "data/letter_case.h"

namespace tightfit {
namespace {

constexpr int kRowsToGuessFrom = 20;
constexpr int64_t kRowsToDetectIdsFrom = 100;
constexpr int64_t kRowsToDetectListsFrom = 100;

std::optional<TextTemplate> template_of(const TableRequest& request) {
  if (request.text_template.empty()) return std::nullopt;
  return TextTemplate(request.text_template);
}

DecimalMarks decimal_marks(const TableRequest& request, const TableReader& table) {
  // Numbers in JSON and in a sheet have points, whatever the flag says of a run's other tables.
  const Dialect dialect = table.format().dialect().value_or(Dialect{.of_sheet = true});
  return {request.path.string(), dialect.of_sheet ? "" : request.reading.decimal, dialect.delimiter == ';'};
}

// Such as "101 7592 102": it may be ids, but only brackets say so.
bool is_bare_numbers(std::string_view text) {
  return text.find_first_not_of("0123456789,; \t\r\n(){}[]") == std::string_view::npos &&
         std::ranges::count(trimmed(text), ' ') + std::ranges::count(text, ',') >= 2;
}

}  // namespace

TableRows::TableRows(TableRequest request, TextFile file)
    : request_(std::move(request)),
      template_(template_of(request_)),
      table_(request_.path, std::move(file), request_.hints(), request_.dialect),
      decimals_(decimal_marks(request_, table_)) {
  request_.dialect = table_.format().dialect();
  for (const std::string& name : text_names()) {
    text_columns_.push_back(require_column(name, template_ ? "--template" : request_.flag("text")));
  }
  find_labels();
  find_id();
  for (const OtherColumn& other : request_.others) {
    other_columns_.push_back(other.optional ? table_.find_column(other.name) : require_column(other.name, other.flag));
  }
  if (!template_) detect_token_ids();
  detect_label_lists();
}

std::string TableRows::id_name() const {
  if (id_column_) return table_.columns()[*id_column_];
  return request_.name_of_own_ids();
}

std::string TableRows::description() const {
  return fmt::format("{}{}{}", token_ids_ ? "lists of token ids in " : "",
                     template_ ? in_quotes(request_.text_template) : quoted_list(request_.text),
                     request_.header ? "" : ", in a table with no header");
}

bool TableRows::next(RowChunk& chunk, size_t most_rows) {
  chunk = {.labels = {.file = request_.path.string(), .columns = label_names_, .list_column = list_column_}};
  chunk.others.resize(other_columns_.size());
  size_t bytes = 0;
  while (chunk.rows() < most_rows && bytes < kChunkBytes && rows_read_ < request_.most_rows && table_.next()) {
    chunk.labels.lines.push_back(table_.line());
    const size_t input_bytes = append_input(chunk);
    bytes += input_bytes;
    longest_ = {std::max(longest_.texts, input_bytes), std::max(longest_.all_columns, table_.row_bytes())};
    chunk.ids.push_back(id_column_ ? std::string(table_[*id_column_])
                                   : std::to_string(request_.first_row_number + rows_read_));
    const size_t earlier_label_bytes = chunk.labels.cells.held_bytes();
    append_labels(chunk.labels);
    bytes += chunk.labels.cells.held_bytes() - earlier_label_bytes;
    bytes += append_others(chunk) + chunk.ids.back().size();
    ++rows_read_;
  }
  if (chunk.rows() == 0) decimals_.refuse_doubt();
  if (request_.uppercase) {
    make_uppercase(chunk.first.characters());
    make_uppercase(chunk.second.characters());
  }
  return chunk.rows() > 0;
}

size_t TableRows::append_input(RowChunk& chunk) {
  const auto cell = [&](size_t index) { return table_[text_columns_[index]]; };
  if (token_ids_) {
    chunk.token_ids.push_back(parse_id_list(cell(0), [&] { return place(chunk, chunk.rows()); }));
    chunk.token_ids.back().shrink_to_fit();
    return chunk.token_ids.back().size() * kBytesPerGivenId;
  }
  const auto is_empty = [&](size_t column) { return trimmed(table_[column]).empty(); };
  if (std::ranges::all_of(text_columns_, is_empty)) empty_texts_.add(table_.line());
  const size_t earlier_bytes = chunk.first.bytes() + chunk.second.bytes();
  if (template_) {
    chunk.first.push_back(template_->filled(cell));
  } else {
    if (looks_like_id_list(cell(0))) {
      texts_like_lists_.add(table_.line());
    } else if (is_bare_numbers(cell(0))) {
      bare_numbers_.add(table_.line());
    }
    chunk.first.push_back(cell(0));
    if (text_columns_.size() > 1) chunk.second.push_back(cell(1));
  }
  return chunk.first.bytes() + chunk.second.bytes() - earlier_bytes;
}

void TableRows::append_labels(LabelCells& labels) {
  if (!list_column_.empty()) return append_list(stripped(table_[label_columns_.front()]), request_, labels);
  for (const size_t column : label_columns_)
    labels.cells.push_back(decimals_.with_point(stripped(table_[column]), table_.line()));
}

size_t TableRows::append_others(RowChunk& chunk) {
  size_t bytes = 0;
  for (size_t other = 0; other < other_columns_.size(); ++other) {
    const std::optional<size_t> column = other_columns_[other];
    if (!column) continue;
    const std::string_view cell = table_[*column];
    chunk.others[other].push_back(
        request_.others[other].holds_numbers ? decimals_.with_point(stripped(cell), table_.line()) : cell);
    bytes += cell.size();
  }
  return bytes;
}

std::vector<std::string> TableRows::layouts() const {
  return {fmt::format("{}: {}{}", request_.path.filename().string(), table_.description(),
                      decimals_.has_commas() ? ", decimal commas" : "")};
}

std::string TableRows::place(const RowChunk& chunk, size_t row) const {
  return chunk.labels.row_place(row) + (token_ids_ ? ", column " + in_quotes(request_.text.front()) : "");
}

std::vector<std::string> TableRows::notes() const {
  std::vector<std::string> notes = table_.format().notes();
  const auto note = [&](const RowTally& tally, std::string_view what, std::string_view outcome) {
    if (tally.rows > 0) notes.push_back(tally.note(request_.path, what, rows_read_).append(outcome));
  };
  // An empty text may be a sum line or a failed export.
  note(empty_texts_, "is empty", "");
  note(texts_like_lists_, "looks like a list of token ids",
       " It is read as text, since the first rows are mostly text.");
  if (2 * bare_numbers_.rows > rows_read_) {
    note(bare_numbers_, "is only numbers", " It is read as text. Token ids are written like [101, 7592, 102].");
  }
  return notes;
}

void TableRows::detect_token_ids() {
  const std::deque<Record>& rows = table_.first_rows(std::min(request_.most_rows, kRowsToDetectIdsFrom));
  for (const size_t column : text_columns_) {
    int64_t lists = 0;
    int64_t texts = 0;
    for (const Record& row : rows) {
      if (!trimmed(row.fields[column]).empty()) ++(looks_like_id_list(row.fields[column]) ? lists : texts);
    }
    // In a tie a row is then refused, which is safer than to tokenise digits.
    token_ids_ = lists > 0 && lists >= texts;
    if (token_ids_ && text_columns_.size() > 1) {
      refuse("{}: the column {} holds lists of token ids, which cannot be half of a pair.\nName the ids alone with {}.",
             request_.path.string(), in_quotes(table_.columns()[column]), request_.flag("text"));
    }
  }
}

size_t TableRows::require_column(const std::string& name, std::string_view flag) {
  if (const auto column = table_.find_column(name)) return *column;
  const std::vector<std::string>& columns = table_.columns();
  const std::string problem = fmt::format("{}: there is no column {}. It has {}.", request_.path.string(),
                                          in_quotes(name), quoted_list(columns));
  if (columns.size() == 1 && columns[0].find_first_of(";|,") != std::string::npos) {
    refuse("{}\nCheck the names, or say what parts the columns with --delimiter.", problem);
  }
  if (request_.header && name.find_first_not_of("0123456789") == std::string::npos) {
    refuse("{}\nIf the first line is a row, pass --no-header.", problem);
  }
  if (flag == "--template") {
    const std::string guess = closest_word(name, columns);
    if (!guess.empty()) refuse("{}\nDid you mean {{{}}} in --template?", problem, printable(guess));
    refuse("{}\nName those in --template, and write {{{{ or }}}} for a brace itself.", problem);
  }
  if (name.find(',') != std::string::npos) refuse("{}\nPut spaces between several names, not commas.", problem);
  std::string guess = closest_word(name, columns);
  if (guess.empty() && flag == request_.flag("text")) guess = wordiest_column();
  if (guess.empty() && flag == "--id") refuse("{}\nAdd that column, name another, or leave --id out.", problem);
  if (guess.empty())
    refuse("{}\nName one of them with {}. If the header is further down, pass --skip-lines.", problem, flag);
  refuse("{}\nDid you mean {} {}?", problem, flag, in_quotes(guess));
}

void TableRows::find_labels() {
  const auto is_text = [&](const std::string& name) {
    return std::ranges::count(text_columns_, table_.find_column(name)) > 0;
  };
  const auto is_present = [&](const std::string& name) { return !is_text(name) && table_.find_column(name); };
  const bool has_items_as_columns = request_.lists == LabelLists::required && !is_present(request_.labels.front()) &&
                                    std::ranges::all_of(request_.list_names, is_present);
  const std::vector<std::string>& names = has_items_as_columns ? request_.list_names : request_.labels;
  if (request_.labels_optional && std::ranges::none_of(names, is_present)) return;
  label_names_ = names;
  for (const std::string& name : names) {
    if (is_text(name) || std::ranges::count(label_columns_, table_.find_column(name)) > 0) {
      refuse("--label: the column {} is named twice, as a label or as text.\nName each column once.", in_quotes(name));
    }
    label_columns_.push_back(require_column(name, "--label"));
  }
}

void TableRows::detect_label_lists() {
  if (request_.lists == LabelLists::none || label_columns_.size() != 1 || label_names_ != request_.labels) return;
  const std::deque<Record>& rows = table_.first_rows(std::min(request_.most_rows, kRowsToDetectListsFrom));
  std::vector<std::string_view> cells;
  cells.reserve(rows.size());
  for (const Record& row : rows) cells.push_back(trimmed(row.fields[label_columns_.front()]));
  if (std::optional<std::vector<std::string>> names = find_list(request_, cells)) {
    list_column_ = request_.labels.front();
    label_names_ = *std::move(names);
  }
}

void TableRows::find_id() {
  const auto is_label = [&](std::string_view name) {
    return std::ranges::count(request_.labels, name) > 0 ||
           std::ranges::count(label_columns_, table_.find_column(name)) > 0;
  };
  if (!request_.id.empty() && (!request_.id_optional || table_.find_column(request_.id))) {
    if (is_label(request_.id)) refuse("--id: {} is a label.\nName another column.", in_quotes(request_.id));
    id_column_ = require_column(request_.id, "--id");
  } else if (!is_label("id")) {
    id_column_ = table_.find_column("id");
  }
}

// Of the columns with no other use, or "". It uses up rows, so it serves only a refusal.
std::string TableRows::wordiest_column() {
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
