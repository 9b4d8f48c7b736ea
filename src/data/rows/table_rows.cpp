#include "data/rows/table_rows.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/column_names.h"
#include "data/cells/id_list.h"
#include "data/cells/literal.h"
#include "data/cells/row_room.h"
#include "data/rows/label_list.h"
#include "data/rows/letter_case.h"
#include "data/rows/missing_column.h"
#include "data/rows/tagged_columns.h"

namespace tightfit {
namespace {

// One text of a pair, or one of a template's columns, may be empty in a few rows.
constexpr int64_t kRowsToExpectATextIn = 20;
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

// A text such as "101 7592 102" may be token ids, but only brackets would say so.
bool is_bare_numbers(std::string_view text) {
  return text.find_first_not_of("0123456789,; \t\r\n(){}[]") == std::string_view::npos &&
         std::ranges::count(trimmed(text), ' ') + std::ranges::count(text, ',') >= 2;
}

}  // namespace

TableRows::TableRows(TableRequest request, TextFile file)
    : request_(std::move(request)),
      template_(template_of(request_)),
      table_(std::move(file), request_.hints(), request_.dialect),
      decimals_(decimal_marks(request_, table_)) {
  request_.dialect = table_.format().dialect();
  for (const std::string& name : text_names()) {
    text_columns_.push_back(require_column(name, template_ ? "--template" : request_.flag("text")));
  }
  has_text_.resize(text_columns_.size());
  find_labels();
  find_id();
  for (const OtherColumn& other : request_.others) {
    other_columns_.push_back(other.optional ? table_.find_column(other.name) : require_column(other.name, other.flag));
  }
  find_choices();
  if (!template_ && request_.tagging != Tagging::required) detect_token_ids();
  detect_tagging();
  if (!template_ && request_.tagging == Tagging::required && !lists_words_) detect_token_ids();
  if (token_ids_) refuse_token_ids_for_task(request_);
  if (request_.tagging == Tagging::none && !choices_) detect_label_lists();
}

std::string TableRows::id_name() const {
  if (id_column_) return table_.columns()[*id_column_];
  return request_.name_of_own_ids();
}

std::string TableRows::description() const {
  return fmt::format("{}{}{}{}", token_ids_ ? "lists of token ids in " : "",
                     template_ ? in_quotes(request_.text_template) : quoted_list(request_.text),
                     token_ids_ ? token_ids_->description() : "", request_.header ? "" : ", in a table with no header");
}

bool TableRows::next(RowChunk& chunk, size_t most_rows) {
  chunk = {.labels = {.file = request_.path.string(), .columns = label_names_, .list_column = list_column_}};
  chunk.others.resize(other_columns_.size());
  if (request_.tagging == Tagging::required) chunk.tag_unit = request_.tag_unit;
  size_t bytes = 0;
  while (chunk.rows() < most_rows && bytes < request_.chunk_bytes() && rows_read_ < request_.most_rows &&
         table_.next()) {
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
  if (chunk.rows() == 0) {
    decimals_.refuse_doubt();
    refuse_unusable_texts();
  }
  if (request_.uppercase) {
    make_uppercase(chunk.first.characters());
    make_uppercase(chunk.second.characters());
    for (StringList& column : chunk.choices) make_uppercase(column.characters());
  }
  return chunk.rows() > 0;
}

size_t TableRows::append_input(RowChunk& chunk) {
  const auto cell = [&](size_t index) { return table_[text_columns_[index]]; };
  if (token_ids_) {
    token_ids_->append_row(chunk);
    return chunk.input_bytes(chunk.rows()) * (chunk.token_types.empty() ? 1 : 2);
  }
  bool is_empty = true;
  for (size_t index = 0; index < text_columns_.size(); ++index) {
    if (trimmed(cell(index)).empty()) continue;
    has_text_[index] = true;
    is_empty = false;
  }
  if (is_empty) empty_texts_.add(table_.line());
  if (choices_) choices_->append_row(chunk);
  if (lists_words_) {
    append_listed_words(chunk);
  } else if (template_) {
    chunk.first.push_back(template_->filled(cell, chunk.fields));
  } else {
    if (looks_like_id_list(cell(0))) {
      texts_like_lists_.add(table_.line());
    } else if (!chunk.tag_unit && is_bare_numbers(cell(0))) {
      bare_numbers_.add(table_.line());
    }
    chunk.first.push_back(cell(0));
    if (text_columns_.size() > 1) chunk.second.push_back(cell(1));
  }
  return chunk.input_bytes(chunk.rows());
}

void TableRows::append_listed_words(RowChunk& chunk) const {
  const size_t column = text_columns_.back();
  const std::string_view cell = table_[column];
  require_room_for_row(kLiteralFactor * cell.size(), request_.path, table_.line());
  std::optional<TaggedText> words = trimmed(cell).empty() ? TaggedText{.is_listed = true} : listed_words(cell);
  if (!words) {
    refuse(
        "{}: {} is not a whole list of words, as the first rows are.\nWrite a list such as [\"Ada\", \"wrote\"], and "
        "call .tolist() on an array first.",
        table_.place(column), in_quotes(cell));
  }
  if (text_columns_.size() > 1) chunk.first.push_back(table_[text_columns_.front()]);
  (text_columns_.size() > 1 ? chunk.second : chunk.first).push_back(words->text);
  chunk.tagged.push_back(*std::move(words));
}

void TableRows::append_labels(LabelCells& labels) {
  if (!label_columns_.empty() && (choices_ || request_.tagging == Tagging::required)) {
    const std::string_view label = stripped(table_[label_columns_.front()]);
    return labels.cells.push_back(choices_ ? choices_->answer(label) : label);
  }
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
  const Path name = request_.path.has_filename() ? request_.path.filename() : request_.path;
  return {
      fmt::format("{}: {}{}", name.string(), table_.description(), decimals_.has_commas() ? ", decimal commas" : "")};
}

std::string TableRows::place(const RowChunk& chunk, size_t row) const {
  return chunk.labels.row_place(row) + (token_ids_ ? ", column " + in_quotes(request_.text.front()) : "");
}

std::vector<std::string> TableRows::notes() const {
  std::vector<std::string> notes = table_.notes();
  const auto note = [&](const RowTally& tally, std::string_view what, std::string_view outcome) {
    if (tally.rows > 0) notes.push_back(tally.note(request_.path, what, rows_read_).append(outcome));
  };
  // An empty text may come from a failed export.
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
    // A tie counts as token ids. A text row is then refused, which is safer than tokenising digits.
    if (lists == 0 || lists < texts) continue;
    token_ids_.emplace(table_, column, request_.takes_input_as_it_is);
    if (text_columns_.size() > 1) {
      refuse("{}: the column {} holds lists of token ids, which cannot be half of a pair.\nName the ids alone with {}.",
             request_.path.string(), in_quotes(table_.columns()[column]), request_.flag("text"));
    }
  }
}

void TableRows::detect_tagging() {
  if (request_.tagging == Tagging::none) return;
  if (request_.tagging == Tagging::inferred && (token_ids_ || choices_ || label_columns_.size() != 1)) {
    request_.tagging = Tagging::none;
    return;
  }
  if (label_columns_.size() > 1) refuse("--label: tagging takes one column, of tags or of spans.\nName one.");
  std::vector<std::string_view> texts;
  std::vector<std::string_view> labels;
  for (const Record& row : table_.first_rows(std::min(request_.most_rows, kRowsToDetectListsFrom))) {
    const std::string_view text = template_ ? "text" : row.fields[text_columns_.back()];
    const std::string_view label = label_columns_.empty() ? "" : row.fields[label_columns_.front()];
    const size_t parsed = (may_be_literal(text) ? text.size() : 0) + label.size();
    // The plan of another task has no room to parse so long a row.
    if (request_.tagging == Tagging::inferred && parsed > kMebibyte) continue;
    require_room_for_row(kLiteralFactor * parsed, request_.path, row.line);
    texts.push_back(text);
    if (!label_columns_.empty()) labels.push_back(label);
  }
  const std::optional<TaggedForm> form = tagged_form(request_, texts, labels);
  request_.tagging = form ? Tagging::required : Tagging::none;
  if (!form) return;
  if (template_ && !labels.empty() && request_.text_template != "{" + template_->columns().front() + "}") {
    refuse(
        "--template: would move the words that the labels point to.\nPass the other text first in a pair, as --text "
        "CONTEXT TEXT.");
  }
  request_.tag_unit = form->unit;
  lists_words_ = form->lists_words;
}

void TableRows::find_choices() {
  if (request_.choices.empty()) return;
  if (label_columns_.size() > 1) refuse("--label: --choices takes one column, with each row's answer.\nName one.");
  std::vector<size_t> columns;
  columns.reserve(request_.choices.size());
  for (const std::string& name : request_.choices) columns.push_back(require_column(name, "--choices"));
  choices_.emplace(table_, std::move(columns), request_.choices,
                   label_columns_.empty() ? std::nullopt : std::optional(label_columns_.front()));
}

size_t TableRows::require_column(const std::string& name, std::string_view flag) {
  if (const auto column = table_.find_column(name)) return *column;
  refuse_missing_column(table_, request_, name, flag);
}

void TableRows::refuse_unusable_texts() const {
  // A caller in Python may ask for the prediction of an empty text.
  if (token_ids_ || rows_read_ == 0 || request_.path == "<data>" || request_.takes_input_as_it_is) return;
  const bool all_are_empty = empty_texts_.rows == rows_read_;
  const auto empty = std::ranges::find(has_text_, false);
  if (empty != has_text_.end() && (all_are_empty || rows_read_ >= kRowsToExpectATextIn)) {
    refuse("{}, column {}: every text is empty.\nCheck the step that wrote the table, or name another column with {}.",
           request_.path.string(), in_quotes(text_names()[static_cast<size_t>(empty - has_text_.begin())]),
           template_ ? "--template" : request_.flag("text"));
  }
  if (2 * bare_numbers_.rows > rows_read_ && !request_.text_optional && text_columns_.size() == 1) {
    refuse(
        "{} They may be token ids, or text.\nWrite token ids like [101, 7592, 102], or pass --template \"{{{}}}\" to "
        "read them as text.",
        bare_numbers_.note(request_.path, "is only numbers", rows_read_), request_.text.front());
  }
}

void TableRows::find_labels() {
  const auto is_text = [&](const std::string& name) {
    return std::ranges::count(text_columns_, table_.find_column(name)) > 0;
  };
  const auto is_present = [&](const std::string& name) { return !is_text(name) && table_.find_column(name); };
  const bool has_items_as_columns = request_.lists == LabelLists::required && !is_present(request_.labels.front()) &&
                                    std::ranges::all_of(request_.list_names, is_present);
  const std::vector<std::string>& names = has_items_as_columns ? request_.list_names : request_.labels;
  const bool may_lack_labels =
      request_.labels_optional || (request_.format == FileFormat::conll && table_.columns().size() == 1);
  if (may_lack_labels && std::ranges::none_of(names, is_present)) return;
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

}  // namespace tightfit
