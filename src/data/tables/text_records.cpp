#include "data/tables/text_records.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/limits.h"
#include "data/cells/row_room.h"

namespace tightfit {
namespace {

constexpr const char* kLineEnds = "\r\n";

class LineRecords final : public TextRecords {
 public:
  using TextRecords::TextRecords;

  bool next() override {
    ++first_line_;
    return file_.has_more();
  }

  bool read_on(std::string& text) override {
    text += file_.take_until(kLineEnds);
    return !file_.take_line_end() && file_.has_more();
  }
};

class FastaRecords final : public TextRecords {
 public:
  explicit FastaRecords(TextFile file) : TextRecords(std::move(file)), name_(file_.path().string()) {
    std::string stray;
    for (bool more = true; more;) {
      const int64_t line = line_;
      more = read_on(stray);
      if (stray.empty()) continue;
      refuse(
          "{}, line {}: a FASTA record starts with a line such as \">name\", and there is none.\nAdd it. For a "
          "sequence on each line, end the file's name in .txt.",
          name_, line);
    }
  }

  bool next() override {
    if (!file_.take('>')) return false;
    first_line_ = line_;
    while (file_.take(' ') || file_.take('\t')) {
    }
    id_.clear();
    constexpr const char* kWordEnds = " \t\r\n";
    for (std::string_view part = file_.take_until(kWordEnds); !part.empty(); part = file_.take_until(kWordEnds)) {
      if (id_.size() + part.size() > kMostRowBytes)
        refuse_long_row(fmt::format("{}, line {}", name_, line_), "Shorten the name.");
      require_room_to_grow(id_.size(), part.size(), file_.path(), line_);
      id_ += part;
    }
    if (valid_utf8_prefix(id_) < id_.size())
      refuse("{}, line {}: the name {} is not valid UTF-8.\nSave the file as UTF-8.", name_, line_, in_quotes(id_));
    skip_line();
    return true;
  }

  bool read_on(std::string& text) override {
    if (!file_.has_more() || (at_line_start_ && file_.starts_with('>'))) return false;
    if (at_line_start_ && file_.starts_with(';')) {
      skip_line();
      return true;
    }
    append_sequence(file_.take_until(kLineEnds), text);
    at_line_start_ = file_.take_line_end();
    line_ += at_line_start_ ? 1 : 0;
    return true;
  }

 private:
  void skip_line() {
    file_.skip_line();
    ++line_;
  }

  void append_sequence(std::string_view part, std::string& text) const {
    const auto is_symbol = [](char byte) { return byte > ' ' && byte <= '~' && byte != '>'; };
    for (;; part.remove_prefix(1)) {
      const auto length = static_cast<size_t>(std::ranges::find_if_not(part, is_symbol) - part.begin());
      text += part.substr(0, length);
      part.remove_prefix(length);
      if (part.empty()) return;
      if (part.front() == ' ' || part.front() == '\t') continue;
      // Files that were joined without a last line break have a header in mid-line.
      refuse(
          "{}, line {}: {} cannot be part of a sequence.\n{}", name_, line_, in_quotes(part),
          part.front() == '>' ? "Start each header on a line of its own." : "Remove it, and save the file as ASCII.");
    }
  }

  std::string name_;
  int64_t line_ = 1;
  bool at_line_start_ = true;
};

}  // namespace

std::unique_ptr<TextRecords> line_records(TextFile file) { return std::make_unique<LineRecords>(std::move(file)); }

std::unique_ptr<TextRecords> fasta_records(TextFile file) { return std::make_unique<FastaRecords>(std::move(file)); }

}  // namespace tightfit
