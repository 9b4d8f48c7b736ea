#include "data/rows/file_format.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "data/cells/column_names.h"
#include "data/files/file_checks.h"
#include "data/files/file_names.h"
#include "data/tables/conll_table.h"
#include "data/tables/dialect.h"
#include "data/tables/json_records.h"

namespace tightfit {
namespace {

constexpr int kRowsToGuessFrom = 20;
// A quotation in prose starts with > too, but is not followed by one long word.
constexpr size_t kShortestSequenceLine = 20;
constexpr size_t kShortestPrimer = 6;

// The content has to be checked, because NCBI's downloads are named .txt and a pipe has no name.
bool starts_as_fasta(const TextFile& file) {
  TextFile lines = file.first_lines();
  while (lines.take_line_end()) {
  }
  if (!lines.take('>')) return false;
  lines.take_until("\r\n");
  lines.take_line_end();
  const std::string_view second = lines.take_until("\r\n");
  const auto is_letter = [](char byte) { return (byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z'); };
  if (second.size() >= kShortestPrimer && second.find_first_not_of("ACGTUNacgtun") == std::string_view::npos)
    return true;
  return second.size() >= kShortestSequenceLine &&
         std::ranges::all_of(second, [&](char byte) { return is_letter(byte) || byte == '*' || byte == '-'; });
}

struct FirstRows {
  StringList header;
  bool tabular = false;
};

FirstRows first_rows_of(const TableRequest& request, const TextFile& file) {
  TableHints hints = request.hints();
  // Lines of prose must not be refused for having two possible separators.
  hints.header = true;
  const Dialect dialect = detect_layout(file, hints);
  RecordReader reader(file.first_lines(), dialect);
  FirstRows first;
  int rows = 0;
  bool even = true;
  for (Record record; rows < kRowsToGuessFrom && even && reader.next(record);) {
    if (record.blank) continue;
    if (rows++ == 0) first.header = record.fields;
    even = record.fields.size() == first.header.size();
  }
  first.tabular = first.header.size() > 1 && (dialect.delimiter == '\t' || (even && rows > 1));
  return first;
}

bool has_column(const FirstRows& first, bool header, std::string_view name) {
  if (!header) {
    size_t number = 0;
    std::from_chars(std::to_address(name.begin()), std::to_address(name.end()), number);
    return first.tabular && number >= 1 && number <= first.header.size();
  }
  for (size_t column = 0; column < first.header.size(); ++column) {
    if (folded_name(first.header[column]) == folded_name(name)) return true;
  }
  return false;
}

bool txt_is_a_table(const TableRequest& request, const TextFile& file) {
  const bool names_texts = !request.text.empty() || !request.text_template.empty();
  if (names_texts && holds_json(file)) return true;
  const FirstRows first = first_rows_of(request, file);
  // A misspelt column is then refused, and does not turn a table's lines into texts.
  if (names_texts && !request.text_optional && (first.tabular || !request.header)) return true;
  return std::ranges::any_of(request.hints().names,
                             [&](const std::string& name) { return has_column(first, request.header, name); });
}

}  // namespace

FileFormat detect_format(const TableRequest& request, const TextFile& file) {
  if (request.tagging != Tagging::none && !file.converted()) {
    const bool names_no_column = request.text.empty() || request.text == std::vector<std::string>{kConllWords};
    const bool may_lack_columns = request.text_optional || (names_no_column && request.text_template.empty());
    if (names_conll(file.extension()) || (may_lack_columns && !holds_json(file) && looks_like_conll(file)))
      return FileFormat::conll;
  }
  if (names_a_table(file.extension())) return FileFormat::table;
  if (names_fasta(file.extension()) || starts_as_fasta(file)) return FileFormat::fasta;
  return file.extension() == ".txt" && !txt_is_a_table(request, file) ? FileFormat::lines : FileFormat::table;
}

bool is_conll_file(const Path& path, std::string_view encoding) try {
  if (!can_be_read_again(path)) return names_conll(unpacked_extension(path));
  return detect_format({.path = path, .tagging = Tagging::inferred}, TextFile(path, encoding)) == FileFormat::conll;
} catch (const InputError&) {
  // It is an array, or its fault is reported when it is read.
  return false;
}

bool looks_like_a_table(const TableRequest& request, const TextFile& file) {
  return holds_json(file) || first_rows_of(request, file).tabular;
}

}  // namespace tightfit
