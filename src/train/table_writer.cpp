#include "train/table_writer.h"

#include <string>
#include <utility>

#include "base/wording.h"

namespace tightfit {

TableWriter::TableWriter(const Path& path)
    : path_(path), file_(path), delimiter_(ascii_lowercase(path.extension().string()) == ".tsv" ? '\t' : ',') {}

void TableWriter::cell(std::string_view text) {
  if (std::exchange(row_has_begun_, true)) file_.write(std::string_view(&delimiter_, 1));
  if (text.find_first_of("\"\r\n") == std::string_view::npos && text.find(delimiter_) == std::string_view::npos) {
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

}  // namespace tightfit
