#include "data/dialect.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/npy_array.h"

namespace tightfit {
namespace {

using namespace std::string_view_literals;

using Signature = std::pair<std::string_view, std::string_view>;

constexpr auto kBinaryFormats = std::to_array<Signature>({
    {"\xff\xfe"sv, "is UTF-16 text"},
    {"\xfe\xff"sv, "is UTF-16 text"},
    {"\x1f\x8b"sv, "is compressed with gzip twice"},
    {"\3757zXZ"sv, "is compressed with xz"},
    {"\x28\xb5\x2f\xfd"sv, "is compressed with zstd"},
    {"PK\x03\x04"sv, "is a zip file or a spreadsheet"},
    {"PAR1\x15"sv, "is a Parquet file"},
});
constexpr auto kOtherTextFormats = std::to_array<Signature>({
    {"{\""sv, "looks like JSON"},
    {"sep="sv, "starts with a spreadsheet's sep= line"},
});

void refuse_signatures(const Path& path, std::string_view head, std::span<const Signature> signatures,
                       std::string_view wanted) {
  for (const auto& [signature, what] : signatures) {
    if (head.starts_with(signature)) refuse("{}: {}.\nSave it as plain {}, in UTF-8.", path.string(), what, wanted);
  }
}

// How a tab-separated file reads under one rule for quotes.
struct Trial {
  int64_t broken_line = 0;      // of the first fault or ragged row; 0 if there is none
  int64_t first_long_line = 0;  // of the first record that spans lines
  bool leading_quote = false;
  bool bare_quote = false;
};

Trial try_reading(const Path& path, bool quoting) {
  RecordReader reader{TextFile(path)};
  Trial trial;
  size_t width = 0;
  for (Record record; trial.broken_line == 0 && reader.next({'\t', quoting}, record);) {
    if (record.blank) continue;
    if (width == 0) width = record.fields.size();
    if (record.fault != Record::Fault::none || record.fields.size() != width) trial.broken_line = record.line;
    if (record.last_line > record.line && trial.first_long_line == 0) trial.first_long_line = record.line;
    trial.leading_quote |= record.leading_quote;
    trial.bare_quote |= record.bare_quote;
  }
  return trial;
}

bool has_a_quote(const Path& path) {
  TextFile file(path);
  while (!file.take_until("\"").empty()) {
  }
  return file.has_more();
}

// pandas and spreadsheets quote TSV fields as in CSV, while most published corpora leave quotes as they are.
bool tsv_has_quoting(const Path& path) {
  if (!has_a_quote(path)) return false;
  const Trial literal = try_reading(path, false);
  if (literal.broken_line == 0 && !literal.leading_quote) return false;
  const Trial quoted = try_reading(path, true);
  // When both fail, the reading that gets further names the real fault.
  if (literal.broken_line != 0) return quoted.broken_line == 0 || quoted.broken_line > literal.broken_line;
  // A writer that quotes fields would have quoted one that holds a quote.
  if (quoted.broken_line != 0 || quoted.bare_quote) return false;
  if (quoted.first_long_line != 0) {
    refuse(
        "{}, line {}: a quote here may open a field of several lines, or each line may be a row.\n"
        "Save the table as CSV, where quotes have one meaning.",
        path.string(), quoted.first_long_line);
  }
  return true;
}

}  // namespace

Dialect detect_dialect(const Path& path, std::string_view head) {
  refuse_binary_formats(path, head, "CSV or TSV");
  refuse_signatures(path, head, kOtherTextFormats, "CSV or TSV");
  const char delimiter = detect_delimiter(path, head);
  return {delimiter, delimiter == ',' || !can_be_read_again(path) || tsv_has_quoting(path)};
}

char detect_delimiter(const Path& path, std::string_view head) {
  const std::string extension = unpacked_extension(path);
  if (extension == ".tsv" || extension == ".tab") return '\t';
  head.remove_prefix(std::min(head.size(), head.find_first_not_of(" \r\n")));
  bool tab = false;
  bool comma = false;
  bool quoted = false;
  for (const char byte : head) {
    if (byte == '"') quoted = !quoted;
    if (quoted) continue;
    if (byte == '\n' || byte == '\r' || tab) break;
    tab |= byte == '\t';
    comma |= byte == ',';
  }
  // Text often holds commas and seldom tabs, so a tab decides unless the name says otherwise.
  return tab && !(comma && extension == ".csv") ? '\t' : ',';
}

void refuse_binary_formats(const Path& path, std::string_view head, std::string_view wanted) {
  if (head.starts_with(kNpyMagic))
    refuse("{}: a .npy array cannot be gzipped, or come through a pipe.\nGive it as a file.", path.string());
  refuse_signatures(path, head, kBinaryFormats, wanted);
}

void require_utf8(std::string_view text, const std::function<std::string()>& place) {
  if (const size_t valid = valid_utf8_prefix(text); valid < text.size()) {
    refuse("{}: the text is not valid UTF-8 at {}.\nSave the file as UTF-8.", place(), in_quotes(text.substr(valid)));
  }
}

bool can_be_read_again(const Path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored);
}

}  // namespace tightfit
