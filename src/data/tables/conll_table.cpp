#include "data/tables/conll_table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "base/wording.h"
#include "data/cells/annotation.h"
#include "data/cells/label_cells.h"
#include "data/cells/limits.h"
#include "data/cells/row_room.h"
#include "data/cells/tagged_text.h"
#include "data/files/file_checks.h"

namespace tightfit {
namespace {

constexpr size_t kConllUFields = 10;

// Reads the lines that hold words, and leaves out comments and the marks between documents.
class ConllLines {
 public:
  explicit ConllLines(TextFile file) : file_(std::move(file)) {}

  const TextFile& file() const { return file_; }
  int64_t number() const { return number_; }
  const std::vector<std::string_view>& fields() const { return fields_; }
  bool starts_sentence() const { return starts_sentence_; }

  // `width` is the count of fields in a word's line, or 0 if that is not known.
  bool next(size_t width) {
    starts_sentence_ = number_ == 0;
    while (read_line()) {
      const bool is_break = fields_.empty() || fields_.front() == "-DOCSTART-";
      starts_sentence_ |= is_break;
      if (!is_break && !(starts_sentence_ && is_comment(width))) return true;
    }
    return false;
  }

 private:
  // A sentence may start with the word # too.
  bool is_comment(size_t width) const {
    if (!line_.starts_with('#')) return false;
    const bool is_assignment = line_.find('\t') == std::string::npos && line_.find(" = ") != std::string::npos;
    return width == 0 || fields_.size() != width || is_assignment;
  }

  bool read_line() {
    if (!file_.has_more()) return false;
    ++number_;
    line_.clear();
    do {
      const std::string_view part = file_.take_until("\r\n");
      require_room_to_grow(line_.size(), part.size(), file_.path(), number_);
      line_ += part;
      if (line_.size() > kMostRowBytes) refuse_long_row(place(), "Put each word on a line of its own.");
    } while (!file_.take_line_end() && file_.has_more());
    line_.erase(line_.find_last_not_of(" \t") + 1);

    fields_.clear();
    const std::string_view line = line_;
    if (line.find('\t') == std::string_view::npos) {
      for (const auto [start, end] : spaced_words(line)) fields_.push_back(line.substr(start, end - start));
      return true;
    }
    for (size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
      end = line.find('\t', start);
      fields_.push_back(trimmed(line.substr(start, end - start)));
    }
    return true;
  }

  std::string place() const { return fmt::format("{}, line {}", file_.path().string(), number_); }

  TextFile file_;
  std::string line_;
  std::vector<std::string_view> fields_;
  int64_t number_ = 0;
  bool starts_sentence_ = true;
};

struct ConllLayout {
  size_t width = 0;
  bool is_numbered = false;  // each line starts with its word's number in the sentence
  size_t words = 0;
  size_t tags = 0;
  bool has_plain_tags = false;  // they look like O and B-PER
};

// Goes by the file's first lines. A faulty one among them is refused later, with its place.
ConllLayout layout_of_conll(const TextFile& file) {
  constexpr size_t kLinesToJudgeBy = 200;
  ConllLines lines(file.first_lines());
  if (!lines.next(0)) return {};
  ConllLayout layout = {lines.fields().size(), lines.fields().size() > 2};
  std::vector<size_t> alike(layout.width);
  size_t count = 0;
  do {
    const std::vector<std::string_view>& fields = lines.fields();
    const bool may_be_first = fields.front().starts_with('1') || fields.front().starts_with('0');
    layout.is_numbered &= fields.front().find_first_not_of("0123456789-.") == std::string_view::npos &&
                          (may_be_first || !lines.starts_sentence());
    for (size_t field = 0; fields.size() == layout.width && field < layout.width; ++field) {
      const std::string_view name = fields[field];
      const bool is_tag = name == "O" || name == "o" || name == "B" || name == "I" || parse_tag(name).has_prefix;
      // A table's header has no tag.
      if (is_tag && (count == 0 || alike[field] > 0)) ++alike[field];
    }
  } while (++count < kLinesToJudgeBy && lines.next(layout.width));

  // CoNLL-U has the part of speech fourth, and GermEval has its outer entities after the word.
  const auto has_tags = [&](size_t field) { return layout.width > 1 && 4 * alike[field] >= 3 * count; };
  const size_t usual = !layout.is_numbered ? layout.width - 1 : layout.width == kConllUFields ? 3 : 2;
  layout.tags = usual;
  for (size_t field = 0; !has_tags(usual) && field < layout.width; ++field)
    layout.tags = has_tags(field) ? field : layout.tags;
  layout.words = layout.is_numbered || (layout.tags == 0 && layout.width > 1) ? 1 : 0;
  layout.has_plain_tags = has_tags(layout.tags);
  return layout;
}

class ConllTable final : public TableFormat {
 public:
  ConllTable(TextFile file, std::span<const std::string> wanted)
      : layout_(layout_of_conll(file)), lines_(std::move(file)) {
    const auto add = [&](std::string name, size_t field) {
      columns_.push_back(std::move(name));
      fields_.push_back(field);
    };
    add(kConllWords, layout_.words);
    if (layout_.width > 1) add(kConllTags, layout_.tags);
    for (size_t field = 0; field < layout_.width; ++field) {
      if (std::ranges::count(wanted, std::to_string(field + 1)) > 0) add(std::to_string(field + 1), field);
    }
    has_line_ = lines_.next(layout_.width);
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  const TextFile& file() const override { return lines_.file(); }
  std::string description() const override {
    if (layout_.width < 2) return "CoNLL without tags";
    return fmt::format("CoNLL, with words in field {} and tags in field {} of {}", layout_.words + 1, layout_.tags + 1,
                       layout_.width);
  }

  bool next(Record& row) override {
    if (!has_line_) return false;
    row.line = lines_.number();
    std::vector<std::string> lists(columns_.size(), "[");
    do {
      add_word(lists, row.line);
      row.last_line = lines_.number();
      has_line_ = lines_.next(layout_.width);
    } while (has_line_ && !lines_.starts_sentence());
    row.fields.clear();
    for (const std::string& list : lists) row.fields.push_back(list + ']');
    return true;
  }

 private:
  void add_word(std::vector<std::string>& lists, int64_t first_line) const {
    const std::vector<std::string_view>& fields = lines_.fields();
    const auto place = [&] { return fmt::format("{}, line {}", file().path().string(), lines_.number()); };
    if (fields.size() != layout_.width) {
      refuse(
          "{}: has {}, and the first word's line has {}.\nGive each word its tag, and leave a blank line between "
          "sentences.",
          place(), counted(std::ssize(fields), "field"), layout_.width);
    }
    // CoNLL-U lists a contraction beside its parts, and words that the text leaves out.
    if (layout_.is_numbered && fields.front().find_first_of("-.") != std::string_view::npos) return;
    for (size_t column = 0; column < lists.size(); ++column) {
      const std::string_view field = fields[fields_[column]];
      require_utf8(field, place);
      std::string& list = lists[column];
      require_room_to_grow(list.size(), field.size() + 3, file().path(), first_line);
      list.append(list.size() > 1 ? "," : "").append(Json(field).dump());
      if (list.size() > kMostRowBytes) refuse_long_row(place(), "Leave a blank line between sentences.");
    }
  }

  ConllLayout layout_;
  ConllLines lines_;
  std::vector<std::string> columns_;
  std::vector<size_t> fields_;  // of each column
  bool has_line_ = false;
};

}  // namespace

std::unique_ptr<TableFormat> open_conll_table(TextFile file, std::span<const std::string> wanted) {
  return std::make_unique<ConllTable>(std::move(file), wanted);
}

bool looks_like_conll(const TextFile& file) { return layout_of_conll(file).has_plain_tags; }

}  // namespace tightfit
