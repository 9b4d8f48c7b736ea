#include "data/tables/tsv_quoting.h"

#include <optional>
#include <utility>

#include "base/error.h"

namespace tightfit {
namespace {

// Records how a file reads under one rule for quotes.
struct Trial {
  int64_t broken_line = 0;      // of the first fault or ragged row; 0 if there is none
  int64_t first_long_line = 0;  // of the first record that spans lines
  bool leading_quote = false;
  bool bare_quote = false;
};

Trial try_reading(TextFile file, Dialect dialect, bool quoting) {
  dialect.quoting = quoting;
  RecordReader reader(std::move(file), dialect);
  Trial trial;
  std::optional<Record> header;
  size_t width = 0;
  for (Record record; trial.broken_line == 0 && reader.next(record);) {
    if (record.blank || record.is_only_separators()) continue;
    if (header && width == 0) width = width_of_rows(*header, record);
    if (record.fault != Record::Fault::none || (header && record.fields.size() != width))
      trial.broken_line = record.line;
    if (record.last_line > record.line && trial.first_long_line == 0) trial.first_long_line = record.line;
    trial.leading_quote |= record.leading_quote;
    trial.bare_quote |= record.bare_quote;
    if (!header) header = std::exchange(record, {});
  }
  return trial;
}

bool has_a_quote(TextFile file) {
  while (!file.take_until("\"").empty()) {
  }
  return file.has_more();
}

}  // namespace

bool tsv_has_quoting(const Path& path, std::string_view encoding, Dialect dialect) {
  if (!has_a_quote(TextFile(path, encoding))) return false;
  const Trial literal = try_reading(TextFile(path, encoding), dialect, false);
  if (literal.broken_line == 0 && !literal.leading_quote) return false;
  const Trial quoted = try_reading(TextFile(path, encoding), dialect, true);
  // When both fail, the reading that gets further names the real fault.
  if (literal.broken_line != 0) return quoted.broken_line == 0 || quoted.broken_line > literal.broken_line;
  // A writer that quotes fields would have quoted one that holds a quote.
  if (quoted.broken_line != 0 || quoted.bare_quote) return false;
  if (quoted.first_long_line != 0) {
    refuse(
        "{}, line {}: a quote here may open a field of several lines, or each line may be a row.\n"
        "Pass --quotes csv for the first, or --quotes literal.",
        path.string(), quoted.first_long_line);
  }
  return true;
}

}  // namespace tightfit
