#include "data/tables/dialect.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/column_names.h"
#include "data/cells/label_cells.h"
#include "data/files/file_checks.h"
#include "data/tables/tsv_quoting.h"

namespace tightfit {
namespace {

constexpr auto kDelimiters =
    std::to_array<std::pair<char, std::string_view>>({{',', "comma"}, {'\t', "tab"}, {';', "semicolon"}, {'|', "bar"}});
constexpr size_t kMostTitleRecords = 30;
constexpr size_t kRecordsLookedAt = 60;
constexpr size_t kLongestHintedName = 1024;

char delimiter_named(const std::string& name) {
  for (const auto& [delimiter, known] : kDelimiters) {
    if (name == known) return delimiter;
  }
  if (name == "\\t") return '\t';
  if (name.size() != 1 || name.find_first_of("\"\r\n") == 0 || static_cast<unsigned char>(name[0]) >= 0x80)
    refuse("--delimiter: {} is not a delimiter.\nPass comma, semicolon, tab, bar, or one ASCII character.",
           in_quotes(name));
  return name[0];
}

// Excel may declare the separator in a first line such as `sep=;`.
std::optional<char> declared_delimiter(const TextFile& file) {
  TextFile lines = file.first_lines();
  std::string_view line = lines.take_until("\r\n");
  if (line.size() > 2 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
  if (line.size() != 5 || ascii_lowercase(line.substr(0, 4)) != "sep=" || line[4] == '"' || line[4] == 0)
    return std::nullopt;
  return line[4];
}

// Text often holds commas and seldom tabs, so a tab in the first line decides unless the name says otherwise.
char usual_delimiter(const TextFile& file, int64_t skipped_lines) {
  if (file.extension() == ".tsv" || file.extension() == ".tab") return '\t';
  RecordReader reader(file.first_lines(), {.delimiter = '\t', .skipped_lines = skipped_lines});
  Record first;
  while (reader.next(first) && first.blank) {
  }
  if (first.fields.size() < 2) return ',';
  const bool comma_comes_first = !first.leading_quote && first.fields[0].find(',') != std::string_view::npos;
  return comma_comes_first && file.extension() == ".csv" ? ',' : '\t';
}

std::vector<Record> first_records(const TextFile& file, Dialect dialect) {
  RecordReader reader(file.first_lines(), dialect);
  std::vector<Record> records;
  for (Record record;
       records.size() < kRecordsLookedAt && reader.next(record) && record.fault == Record::Fault::none;) {
    if (!record.blank && !record.is_only_separators()) records.push_back(std::exchange(record, {}));
  }
  return records;
}

size_t filled_cells(const Record& record) {
  size_t filled = 0;
  for (size_t i = 0; i < record.fields.size(); ++i) filled += trimmed(record.fields[i]).empty() ? 0 : 1;
  return filled;
}

// A title line is narrow enough that it cannot be the real header, or a row.
bool is_title_of(const Record& line, const Record& header) {
  if (line.fields[0].starts_with('#')) return true;
  // pandas leaves the name of its index empty.
  const bool may_be_header =
      line.fields.size() == header.fields.size() && line.fields[0].empty() && !line.fields.back().empty();
  return !may_be_header && filled_cells(line) < std::min<size_t>(filled_cells(header), 3);
}

// A Candidate is one way to read the first lines.
struct Candidate {
  Dialect dialect;
  size_t names = 0;       // how many of the expected names its header has
  bool is_table = false;  // it has several columns, and rows of one width

  auto merit() const { return std::tuple(names, is_table); }
};

Candidate judge(Dialect dialect, std::span<const Record> records, const std::set<std::string>& wanted) {
  const Record& header = records.front();
  std::set<std::string> found;
  for (size_t i = 0; i < header.fields.size() && !wanted.empty(); ++i) {
    if (header.fields[i].size() > kLongestHintedName) continue;
    if (std::string name = folded_name(header.fields[i]); wanted.contains(name)) found.insert(std::move(name));
  }
  const auto rows = records.subspan(1);
  const auto fits = [&](const Record& row) {
    return dialect.of_sheet || row.fields.size() == width_of_rows(header, rows.front());
  };
  return {dialect, found.size(), header.fields.size() > 1 && !rows.empty() && std::ranges::all_of(rows, fits)};
}

// Returns whether a space follows each separator, as when people type "id, text, label".
bool is_spaced(const TextFile& file, Dialect dialect) {
  const std::vector<Record> records = first_records(file, dialect);
  const auto has_spaces = [](const Record& record) {
    for (size_t i = 1; i < record.fields.size(); ++i) {
      if (!record.fields[i].starts_with(' ')) return false;
    }
    return record.fields.size() > 1;
  };
  return !dialect.of_sheet && records.size() > 1 && has_spaces(records[0]) && records[1].fields.size() > 1 &&
         records[1].fields[1].starts_with(' ');
}

Candidate best_header(const TextFile& file, Dialect dialect, const std::set<std::string>& wanted, bool may_have_title) {
  const std::vector<Record> records = first_records(file, dialect);
  if (records.empty()) return {dialect};
  Candidate best = judge(dialect, records, wanted);
  for (size_t first = 1; may_have_title && first < std::min(records.size(), kMostTitleRecords); ++first) {
    const auto is_title = [&](const Record& line) { return is_title_of(line, records[first]); };
    if (!std::ranges::all_of(std::span(records).first(first), is_title)) continue;
    dialect.skipped_lines = records[first].line - 1;
    const Candidate lower = judge(dialect, std::span(records).subspan(first), wanted);
    if (lower.names > 0 && (lower.names == wanted.size() || lower.is_table) && lower.merit() > best.merit())
      best = lower;
  }
  return best;
}

}  // namespace

Dialect detect_layout(const TextFile& file, const TableHints& hints) {
  const bool of_sheet = file.converted().has_value();
  std::optional<char> known = of_sheet ? std::optional(',') : declared_delimiter(file);
  Dialect dialect = {.skipped_lines = std::max<int64_t>(hints.flags.skip_lines.value_or(0), known && !of_sheet ? 1 : 0),
                     .of_sheet = of_sheet};
  if (!hints.flags.delimiter.empty() && !of_sheet) known = delimiter_named(hints.flags.delimiter);
  std::set<std::string> wanted;
  for (const std::string& name : hints.names) {
    if (hints.header) wanted.insert(folded_name(name));
  }
  const auto best_with = [&](char delimiter) {
    dialect.delimiter = delimiter;
    return best_header(file, dialect, wanted, !hints.flags.skip_lines);
  };
  if (known) return best_with(*known).dialect;

  const char usual = usual_delimiter(file, dialect.skipped_lines);
  Candidate best = best_with(usual);
  for (const auto& [delimiter, name] : kDelimiters) {
    if (delimiter == usual) continue;
    const Candidate other = best_with(delimiter);
    // Literal quotes may hide that the rows of a TSV file are all of one width.
    if (usual == '\t' && other.names <= best.names) continue;
    if (!hints.header && other.is_table && best.is_table) {
      refuse("{}: its columns may be separated by a {} or by a {}.\nPass --delimiter.", file.path().string(),
             name_of_delimiter(best.dialect.delimiter), name);
    }
    if (other.merit() > best.merit()) best = other;
  }
  return best.dialect;
}

Dialect detect_dialect(const TextFile& file, const TableHints& hints) {
  Dialect dialect = detect_layout(file, hints);
  dialect.spaced = hints.header && is_spaced(file, dialect);
  if (!hints.flags.quotes.empty() && !dialect.of_sheet) {
    dialect.quoting = hints.flags.quotes == "csv";
  } else if (dialect.delimiter == '\t' && can_be_read_again(file.path())) {
    dialect.quoting = tsv_has_quoting(file.path(), hints.flags.encoding, dialect);
  }
  return dialect;
}

std::string name_of_delimiter(char delimiter) {
  for (const auto& [known, name] : kDelimiters) {
    if (delimiter == known) return std::string(name);
  }
  return in_quotes(std::string_view(&delimiter, 1));
}

}  // namespace tightfit
