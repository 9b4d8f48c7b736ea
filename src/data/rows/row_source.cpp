#include "data/rows/row_source.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "data/files/python_files.h"
#include "data/rows/array_rows.h"
#include "data/rows/file_format.h"
#include "data/rows/joined_rows.h"
#include "data/rows/record_rows.h"
#include "data/rows/table_rows.h"
#include "data/rows/tagged_columns.h"

namespace tightfit {

void TableRequest::expect_labels(const std::vector<std::string>& names, const std::string& list_column) {
  if (list_column.empty()) {
    labels = names;
    return;
  }
  labels = {list_column};
  lists = LabelLists::required;
  list_names = names;
}

std::vector<Path> TableRequest::paths() const {
  std::vector<Path> all(1 + further.size(), path);
  std::ranges::transform(further, all.begin() + 1, &FurtherFile::path);
  return all;
}

TableHints TableRequest::hints() const {
  TableHints hints = {header, text_template.empty() ? text : TextTemplate(text_template).columns(), reading,
                      keeps_totals, format == FileFormat::conll};
  hints.names.insert(hints.names.end(), labels.begin(), labels.end());
  return hints;
}

std::string TableRequest::name_of_own_ids() const { return std::ranges::count(labels, "id") == 0 ? "id" : "row"; }

TextRow RowChunk::text(size_t row) const {
  return {first[row], second.size() > 0 ? std::optional(second[row]) : std::nullopt};
}

std::vector<TextRow> RowChunk::texts() const {
  std::vector<TextRow> texts(first.size());
  for (size_t row = 0; row < texts.size(); ++row) texts[row] = text(row);
  return texts;
}

std::span<const TextRange> RowChunk::fields_of(size_t row) const {
  const size_t count = fields.size() / first.size();
  return std::span(fields).subspan(row * count, count);
}

size_t RowChunk::input_bytes(size_t row) const {
  if (!token_ids.empty()) return token_ids[row].size() * kBytesPerGivenId;
  size_t bytes = first[row].size() + (second.size() > 0 ? second[row].size() : 0);
  // The row's own text is tokenised with each choice.
  if (!choices.empty()) bytes *= choices.size();
  for (const StringList& column : choices) bytes += column[row].size();
  return bytes;
}

size_t RowChunk::text_bytes() const {
  size_t bytes = std::max<size_t>(choices.size(), 1) * first.held_bytes() + second.held_bytes();
  for (const StringList& column : choices) bytes += column.held_bytes();
  return bytes;
}

size_t RowChunk::longest_row() const {
  return std::ranges::max(std::views::iota(size_t{0}, rows()), {}, [&](size_t row) { return input_bytes(row); });
}

size_t RowChunk::bytes() const {
  size_t bytes = text_bytes() + ids.bytes() + labels.cells.held_bytes() + rows() * sizeof(Encoding) +
                 fields.size() * sizeof(TextRange);
  for (const StringList& cells : others) bytes += cells.held_bytes();
  return bytes;
}

std::unique_ptr<RowSource> open_rows(TableRequest request) {
  if (!request.further.empty()) return std::make_unique<JoinedRows>(std::move(request));
  for (const Path& path : {request.path, request.label_array, request.mask_array}) {
    if (!path.empty()) refuse_python_file(path);
  }
  if (!request.text.empty() && !request.text_template.empty()) {
    refuse("--text and --template both choose the text.\nPass one of them.");
  }
  if (request.in_windows && request.text.size() > 1) {
    refuse("{}: names a pair, and only one text can be cut into windows.\nJoin the two with --template.",
           request.flag("text"));
  }
  if (!request.choices.empty() && request.text.size() > 1) {
    refuse("{}: names a pair, and each choice is the second text of a pair already.\nJoin the two with --template.",
           request.flag("text"));
  }
  if (is_npy_file(request.path)) {
    refuse_token_ids_for_task(request);
    request.tagging = Tagging::none;
    for (const OtherColumn& other : request.others) {
      if (!other.optional)
        refuse("{}: {} is an array of token ids, and has no columns.\nLeave it out.", other.flag,
               request.path.string());
    }
    return std::make_unique<ArrayRows>(std::move(request));
  }

  if (!request.label_array.empty()) {
    refuse("{}: goes with a .npy file of token ids, and {} is not one.\nName a table's label columns with --label.",
           request.flag("labels"), request.path.string());
  }
  if (!request.mask_array.empty()) {
    refuse("{}: goes with a .npy file of token ids, and {} is not one.\nLeave it out.", request.flag("mask"),
           request.path.string());
  }
  TextFile file(request.path, request.reading.encoding);
  if (!request.format) request.format = detect_format(request, file);
  if (request.format == FileFormat::conll) ask_for_conll_columns(request);
  if (request.format == FileFormat::fasta || request.format == FileFormat::lines)
    return std::make_unique<RecordRows>(std::move(request), std::move(file));
  if (request.text.empty() && request.text_template.empty()) {
    refuse("{0} is missing.\nPass {0} COL [COL2]: the text column of {1}, or the two of a pair.", request.flag("text"),
           request.path.string());
  }
  return std::make_unique<TableRows>(std::move(request), std::move(file));
}

void refuse_token_ids_for_task(const TableRequest& request) {
  if (request.tagging != Tagging::required && request.choices.empty()) return;
  refuse(
      "{}: holds token ids, and {} text.\nGive the texts themselves.", request.path.string(),
      request.choices.empty() ? "tagging needs the words or the" : "--choices needs the question and its choices as");
}

void refuse_columns_of_array(const TableRequest& request) {
  const auto refuse_if = [&](bool given, std::string_view flag) {
    if (given)
      refuse("{}: {} is an array of token ids, and has no columns.\nLeave it out.", flag, request.path.string());
  };
  refuse_if(!request.text.empty(), "--text");
  refuse_if(!request.text_template.empty(), "--template");
  refuse_if(!request.id.empty() && !request.id_optional, "--id");
}

void require_labels(const RowSource& source) {
  if (source.has_labels()) return;
  const TableRequest& request = source.request();
  if (request.format == FileFormat::conll)
    refuse("{}: has only words, and tags are needed here.\nPut each word's tag after it on its line.",
           request.path.string());
  if (request.format.value_or(FileFormat::table) != FileFormat::table) {
    refuse(
        "{}: is read as {}, which have no labels, and labels are needed here.\nGive a table, and name its "
        "columns with {} and --label. A file without labels serves predict, tokenize, pretrain and --test.",
        request.path.string(), source.description(), request.flag("text"));
  }
  if (!is_npy_file(request.path)) refuse("--label is missing.\nPass --label COL...: the label columns.");
  refuse("{0} is missing.\nPass {0} FILE: a .npy file with the labels for each row of {1}.", request.flag("labels"),
         request.path.string());
}

}  // namespace tightfit
