#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/wording.h"
#include "data/cells/label_cells.h"
#include "data/files/packed_file.h"
#include "outputs/output_format.h"

namespace tightfit {
namespace {

std::string_view without_start(std::string_view text, std::string_view bytes) {
  return text.substr(std::min(text.size(), text.find_first_not_of(bytes)));
}

// A spreadsheet passes over white space before a formula.
std::string_view without_white_space(std::string_view text) { return without_start(text, " \t\r\n"); }

bool starts_as_formula(std::string_view text) {
  return without_white_space(text).substr(0, 1).find_first_of("=+-@") == 0;
}

bool is_formula(std::string_view text) {
  text = trimmed(without_white_space(text));
  return text.size() > 1 && starts_as_formula(text) && !parse_number(text) && text != "-inf" && text != "-nan";
}

// Matches ids such as -dQw4 or @alice. At worst a spreadsheet looks one up as a name: it can call nothing.
bool is_plain_id(std::string_view text) {
  const auto is_letter = [](char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_';
  };
  const auto is_plain = [&](char byte) {
    return is_letter(byte) || (byte >= '0' && byte <= '9') || byte == '-' || byte == '.';
  };
  return text.substr(0, 1).find_first_of("+-@") == 0 && std::ranges::all_of(text.substr(1), is_plain) &&
         std::ranges::any_of(text, is_letter);
}

// Such a cell gets one more apostrophe, so that removing one from every escaped cell restores the input.
bool looks_escaped(std::string_view text) {
  return text.starts_with('\'') && starts_as_formula(without_start(text, "'"));
}

struct Tally {
  int64_t count = 0;
  std::string first;

  void add(std::string_view text) {
    if (count++ == 0) first = in_quotes(text);
  }
};

class DelimitedFormat final : public OutputFormat {
 public:
  DelimitedFormat(const Path& path, char delimiter, Escaping escaping)
      : path_(path), file_(path), delimiter_(delimiter), escaping_(escaping) {}

  void add(std::string_view text, Cell kind) override {
    if (std::exchange(row_has_begun_, true)) file_.write(std::string_view(&delimiter_, 1));
    if (kind == Cell::number) return file_.write(text);
    if (escaping_ == Escaping::none) return write(text);
    const bool runs = is_formula(text) && (escaping_ == Escaping::all || !is_plain_id(text));
    if (kind == Cell::copied && escaping_ != Escaping::all) {
      if (runs) left_live_.add(text);
      return write(text);
    }
    if (!runs && !looks_escaped(text)) return write(text);
    escaped_.add(text);
    write("'" + std::string(text));
  }

  void end_row() override {
    file_.write("\n");
    row_has_begun_ = false;
  }

  void commit(Observer& observer) override {
    file_.commit();
    if (escaped_.count > 0) {
      observer.note(fmt::format("{}: an apostrophe was put before {}, such as {}, so that a spreadsheet runs nothing.",
                                path_.string(), counted(escaped_.count, "cell"), escaped_.first));
    }
    if (left_live_.count > 0) {
      observer.warning(fmt::format(
          "{}: a spreadsheet would run {} that had to be copied from the sample, such as {}.\nTo open it in one, pass "
          "--escape-formulas. Those cells then differ from the sample's.",
          path_.string(), counted(left_live_.count, "cell"), left_live_.first));
    }
  }

 private:
  void write(std::string_view text) {
    // A spreadsheet may also part cells at a semicolon or a tab, and so find a formula inside one.
    if (text.find_first_of("\"\r\n;\t") == std::string_view::npos && text.find(delimiter_) == std::string_view::npos)
      return file_.write(text);
    std::string quoted = "\"";
    for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
    file_.write(quoted + '"');
  }

  Path path_;
  PackedFile file_;
  char delimiter_;
  Escaping escaping_;
  bool row_has_begun_ = false;
  Tally escaped_;
  Tally left_live_;
};

}  // namespace

std::unique_ptr<OutputFormat> delimited_format(const Path& path, char delimiter, Escaping escaping) {
  return std::make_unique<DelimitedFormat>(path, delimiter, escaping);
}

}  // namespace tightfit
