#include "train/table_writer.h"

#include <fmt/format.h>

#include <string>
#include <utility>

#include "base/frames.h"
#include "base/wording.h"
#include "data/label_cells.h"

namespace tightfit {
namespace {

bool is_formula(std::string_view text) {
  text = trimmed(text);
  return text.size() > 1 && text.substr(0, 1).find_first_of("=+-@") == 0 && !parse_number(text) && text != "-inf" &&
         text != "-nan";
}

}  // namespace

TableWriter::TableWriter(const Path& path, bool escapes_formulas)
    : path_(path),
      file_(path),
      delimiter_(ascii_lowercase(path.extension().string()) == ".tsv" ? '\t' : ','),
      escapes_formulas_(escapes_formulas) {}

void TableWriter::cell(std::string_view text) {
  if (!is_formula(text)) return write(text);
  if (formulas_++ == 0) first_formula_ = in_quotes(text);
  write((escapes_formulas_ ? "'" : "") + std::string(text));
}

void TableWriter::number(float value) { write(fmt::format("{}", value)); }

void TableWriter::copied_cell(std::string_view text) { cell(text); }

void TableWriter::write(std::string_view text) {
  if (std::exchange(row_has_begun_, true)) file_.write(std::string_view(&delimiter_, 1));
  // A spreadsheet may also part cells at a semicolon or a tab, and so find a formula inside one.
  if (text.find_first_of("\"\r\n;\t") == std::string_view::npos && text.find(delimiter_) == std::string_view::npos) {
    file_.write(text);
    return;
  }
  std::string quoted = "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  file_.write(quoted + '"');
}

void TableWriter::end_row() {
  file_.write("\n");
  row_has_begun_ = false;
}

void TableWriter::commit(Observer& observer) {
  file_.commit();
  if (formulas_ == 0 || frame_named(path_)) return;
  const std::string found = fmt::format("{}: a spreadsheet would take {} for a formula, such as {}.", path_.string(),
                                        counted(formulas_, "cell"), first_formula_);
  if (escapes_formulas_) {
    observer.note(found + " Each now starts with an apostrophe.");
  } else {
    observer.warning(found + "\nTo open it in one, pass --escape-formulas. Those cells then differ from the input's.");
  }
}

}  // namespace tightfit
