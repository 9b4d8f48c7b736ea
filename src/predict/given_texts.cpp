#include "predict/given_texts.h"

#include <algorithm>

#include "base/error.h"
#include "data/cells/text_template.h"
#include "predict/table_request.h"

namespace tightfit {

TextLayout::TextLayout(const ModelRecord& record, const Columns& given)
    : text_template_(given.text_template.empty() && given.text.size() < 2 ? record.text_template : given.text_template),
      columns_(given.text.empty() ? record.text : given.text),
      choices_(record.labels.choices.size()) {
  if (!given.text.empty() && !given.text_template.empty())
    refuse("--text and --template both choose the text.\nPass one of them.");
  check_text_columns(record, given);
  if (!text_template_.empty()) columns_ = TextTemplate(text_template_).distinct_columns();
  if (columns_.empty()) columns_ = {""};
  columns_.insert(columns_.end(), record.labels.choices.begin(), record.labels.choices.end());
  if (record.labels.tags_words()) tag_unit_ = record.labels.tag_unit;
}

bool TextLayout::can_take(const TextLayout& other) const {
  return columns_.size() == other.columns_.size() &&
         (columns_.size() == 1 || std::ranges::is_permutation(columns_, other.columns_));
}

std::vector<std::string> TextLayout::reordered(std::span<const std::string> texts, const TextLayout& other) const {
  if (columns_.size() == 1 || columns_ == other.columns_) return {texts.begin(), texts.end()};
  std::vector<std::string> own;
  for (; !texts.empty(); texts = texts.subspan(columns_.size())) {
    for (const std::string& column : columns_)
      own.push_back(texts[static_cast<size_t>(std::ranges::find(other.columns_, column) - other.columns_.begin())]);
  }
  return own;
}

RowChunk TextLayout::rows_of(std::span<const std::string> texts) const {
  const std::optional<TextTemplate> pattern =
      text_template_.empty() ? std::nullopt : std::optional(TextTemplate(text_template_));
  RowChunk chunk = {.choices = std::vector<StringList>(choices_), .tag_unit = tag_unit_};
  const size_t own_texts = columns_.size() - choices_;
  for (; !texts.empty(); texts = texts.subspan(columns_.size())) {
    chunk.ids.push_back("");
    if (pattern) {
      const auto cell = [&](size_t field) -> std::string_view {
        return texts[static_cast<size_t>(std::ranges::find(columns_, pattern->columns()[field]) - columns_.begin())];
      };
      chunk.first.push_back(pattern->filled(cell, chunk.fields));
    } else {
      chunk.first.push_back(texts[0]);
      if (own_texts > 1) chunk.second.push_back(texts[1]);
    }
    for (size_t choice = 0; choice < choices_; ++choice) chunk.choices[choice].push_back(texts[own_texts + choice]);
  }
  return chunk;
}

}  // namespace tightfit
