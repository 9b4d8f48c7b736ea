#include "tasks/entity_columns.h"

#include <memory>
#include <optional>
#include <vector>

#include "metrics/entities.h"

namespace tightfit {
namespace {

class EntityLines {
 public:
  using Kind = PredictionFormat::Kind;

  EntityLines(std::span<const std::string> names, Kind kind) : names_(names), tags_(names), kind_(kind) {}

  std::vector<std::string> columns() const {
    if (kind_ == Kind::probability) return {"start", "end", "type", "text", "probability"};
    std::vector<std::string> columns = {"start", "end", "text", "tag"};
    for (size_t tag = 0; kind_ == Kind::logit && tag < names_.size(); ++tag) columns.push_back("logit_" + names_[tag]);
    return columns;
  }

  size_t start(std::span<const float> logits, const TaggedText& text) {
    text_ = &text;
    cursor_.emplace(text.text);
    entities_ = predicted_entities(tags_, logits);
    entity_ = word_ = 0;
    return kind_ == Kind::probability ? entities_.size() : text.words.size();
  }

  void write(std::span<const float> logits, TableWriter& table) {
    if (kind_ == Kind::probability) {
      const Entity& entity = entities_[entity_++];
      const std::string_view text = write_place(entity.first, entity.end, table);
      table.cell(tags_.types()[entity.type]);
      table.cell(text);
      return table.number(static_cast<float>(probability_of(entity, tags_, logits)));
    }
    const size_t word = word_++;
    table.cell(write_place(word, word + 1, table));
    table.cell(tag_of(word));
    for (size_t tag = 0; kind_ == Kind::logit && tag < names_.size(); ++tag)
      table.number(logits[word * names_.size() + tag]);
  }

 private:
  // Writes the start and the end, and returns the text between them.
  std::string_view write_place(size_t first, size_t end, TableWriter& table) {
    const TextRange range = without_spaces(text_->text, {text_->words[first].start, text_->words[end - 1].end});
    table.cell(std::to_string(text_->is_listed ? first : cursor_->character_at(range.start)));
    table.cell(std::to_string(text_->is_listed ? end : cursor_->character_at(range.end)));
    return std::string_view(text_->text).substr(range.start, range.end - range.start);
  }

  // The tags are spelled anew from the entities, so they never form a sequence that the scheme forbids.
  std::string_view tag_of(size_t word) {
    if (entity_ < entities_.size() && entities_[entity_].end <= word) ++entity_;
    if (entity_ == entities_.size() || word < entities_[entity_].first)
      return tags_.outside() ? std::string_view(names_[*tags_.outside()]) : "O";
    const Entity& entity = entities_[entity_];
    return names_[tags_.tag_for(entity.type, word == entity.first, word + 1 == entity.end)];
  }

  std::span<const std::string> names_;
  TagSet tags_;
  Kind kind_;
  // The rest describe the row that is being written.
  const TaggedText* text_ = nullptr;
  std::optional<CharacterCursor> cursor_;
  std::vector<Entity> entities_;
  size_t entity_ = 0;
  size_t word_ = 0;
};

}  // namespace

PredictionColumns entity_columns(std::span<const std::string> tag_names, PredictionFormat::Kind kind) {
  using enum OutputFormat::Cell;
  const auto lines = std::make_shared<EntityLines>(tag_names, kind);
  return {lines->columns(),
          [lines](std::span<const float> logits, TableWriter& table) { lines->write(logits, table); },
          [lines](std::span<const float> logits, const TaggedText& words) { return lines->start(logits, words); },
          {{"type", text}, {"text", text}, {"tag", text}, {"probability", number}}};
}

}  // namespace tightfit
