#include "data/file_format.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "data/dialect.h"
#include "data/text_template.h"

namespace tightfit {
namespace {

constexpr auto kFastaExtensions = std::to_array<std::string_view>({".fa", ".fasta", ".fna", ".ffn", ".faa", ".fas"});
constexpr auto kTableExtensions = std::to_array<std::string_view>({".csv", ".tsv", ".tab"});
constexpr int kRowsToGuessFrom = 20;
// A quotation in prose starts with > too, but is not followed by one long word.
constexpr size_t kShortestSequenceLine = 20;
constexpr size_t kShortestPrimer = 6;

// NCBI's downloads are named .txt, and a pipe has no name.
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

FirstRows first_rows_of(const Path& path, const TextFile& file) {
  const Dialect dialect = {detect_delimiter(path, file.head())};
  RecordReader reader(file.first_lines());
  FirstRows first;
  int rows = 0;
  bool even = true;
  for (Record record; rows < kRowsToGuessFrom && even && reader.next(dialect, record);) {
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
    if (first.header[column] == name) return true;
  }
  return false;
}

bool txt_is_a_table(const TableRequest& request, const TextFile& file) {
  std::vector<std::string> names =
      request.text_template.empty() ? request.text : TextTemplate(request.text_template).columns();
  const FirstRows first = first_rows_of(request.path, file);
  // A misspelt column is then refused, and does not turn a table's lines into texts.
  if (!names.empty() && !request.text_optional && (first.tabular || !request.header)) return true;
  names.insert(names.end(), request.labels.begin(), request.labels.end());
  return std::ranges::any_of(names, [&](const std::string& name) { return has_column(first, request.header, name); });
}

}  // namespace

FileFormat detect_format(const TableRequest& request, const TextFile& file) {
  const std::string extension = unpacked_extension(request.path);
  if (std::ranges::count(kTableExtensions, extension) > 0) return FileFormat::table;
  if (std::ranges::count(kFastaExtensions, extension) > 0 || starts_as_fasta(file)) return FileFormat::fasta;
  return extension == ".txt" && !txt_is_a_table(request, file) ? FileFormat::lines : FileFormat::table;
}

bool looks_like_a_table(const Path& path, const TextFile& file) { return first_rows_of(path, file).tabular; }

}  // namespace tightfit
