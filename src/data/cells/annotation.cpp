#include "data/cells/annotation.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "data/cells/label_cells.h"
#include "data/cells/literal.h"
#include "data/cells/tagged_text.h"

namespace tightfit {
namespace {

const Json& first_of_keys(const Json& object, std::initializer_list<std::string_view> keys) {
  const auto* const found = std::ranges::find_if(keys, [&](std::string_view key) { return !object[key].is_null(); });
  return object[found != keys.end() ? *found : *keys.begin()];
}

std::optional<int64_t> offset_in(const Json& value) {
  if (const auto* number = value.get_if<int64_t>()) return *number;
  const auto* text = value.get_if<std::string>();
  const std::optional<double> number = text != nullptr ? parse_number(*text) : std::nullopt;
  if (!number || *number != std::floor(*number) || std::abs(*number) > 1e15) return std::nullopt;
  return static_cast<int64_t>(*number);
}

std::string name_in(const Json& value) {
  if (const auto* text = value.get_if<std::string>()) return std::string(trimmed(*text));
  // Label Studio gives each span a list of labels.
  if (const auto* list = value.get_if<Json::Array>(); list != nullptr && list->size() == 1)
    return name_in(list->front());
  return value.is_null() ? "" : value.dump();
}

// If the type stood under a key that is not known, all the types would become one.
bool may_have_another_type(const Json& item) {
  const auto* entries = item.get_if<Json::Object>();
  return entries != nullptr && std::ranges::any_of(*entries, [](const Json::Object::value_type& entry) {
           const auto& [key, value] = entry;
           return value.get_if<std::string>() != nullptr && !offset_in(value) && key != "text" && key != "id" &&
                  key != "word";
         });
}

std::optional<CharacterSpan> span_in(const Json& item) {
  CharacterSpan span;
  std::optional<int64_t> start;
  std::optional<int64_t> end;
  if (const auto* parts = item.get_if<Json::Array>(); parts != nullptr && parts->size() >= 2) {
    start = offset_in((*parts)[0]);
    end = offset_in((*parts)[1]);
    if (parts->size() > 2) span.type = name_in((*parts)[2]);
  } else {
    start = offset_in(first_of_keys(item, {"start", "begin", "start_offset", "start_char", "answer_start"}));
    end = offset_in(first_of_keys(item, {"end", "stop", "end_offset", "end_char"}));
    span.type = name_in(first_of_keys(
        item, {"label", "labels", "type", "entity_type", "entity_group", "tag", "category", "class", "entity"}));
    if (span.type.empty() && may_have_another_type(item)) return std::nullopt;
    if (const auto* text = item["text"].get_if<std::string>()) span.text = *text;
    if (start && !end && span.text) end = *start + std::ssize(characters_of(*span.text));
  }
  if (!start || !end) return std::nullopt;
  if (span.type.empty()) span.type = item["answer_start"].is_null() ? "entity" : "answer";
  span.start = *start;
  span.end = *end;
  return span;
}

// An object is spaCy's {"entities": [...]}, one span, or a list for each key, as the `datasets` library stores spans.
Json::Array items_of_object(const Json& object) {
  if (const auto* entities = object["entities"].get_if<Json::Array>()) return *entities;
  Json::Array items;
  for (const auto& [key, value] : *object.get_if<Json::Object>()) {
    const auto* list = value.get_if<Json::Array>();
    if (list == nullptr) return {object};
    items.resize(std::max(items.size(), list->size()));
    for (size_t i = 0; i < list->size(); ++i) items[i].set(key, (*list)[i]);
  }
  return items;
}

void add_tag(std::string_view name, StringList& tags) {
  // PyTorch's losses ignore this label.
  tags.push_back(name == "-100" ? "" : name);
}

}  // namespace

Tag parse_tag(std::string_view name) {
  if (name == "O") return {};
  constexpr std::string_view kLetters = "BIMELSU";
  constexpr std::array kPositions = {TagPosition::begin, TagPosition::inside, TagPosition::inside, TagPosition::end,
                                     TagPosition::end,   TagPosition::single, TagPosition::single};
  const size_t letter =
      name.size() > 2 && (name[1] == '-' || name[1] == '_') ? kLetters.find(name[0]) : std::string_view::npos;
  if (letter == std::string_view::npos) return {TagPosition::inside, name};
  return {kPositions.at(letter), name.substr(2), true};
}

bool starts_entity(const Tag& before, const Tag& tag) {
  if (tag.position == TagPosition::outside) return false;
  const bool is_open = before.position == TagPosition::begin || before.position == TagPosition::inside;
  return !is_open || before.type != tag.type || tag.position == TagPosition::begin ||
         tag.position == TagPosition::single;
}

std::optional<Annotation> annotation_in(std::string_view cell, bool by_letter) {
  Annotation found;
  std::optional<Json> literal = literal_in(cell);
  if (!literal) {
    if (cell.empty() || cell.starts_with('[') || cell.starts_with('{')) return std::nullopt;
    std::vector<TextRange> parts = spaced_words(cell);
    if (by_letter && parts.size() == 1) parts = characters_of(cell);
    for (const auto [start, end] : parts) add_tag(cell.substr(start, end - start), found.tags);
    return found;
  }
  found.is_list = true;
  if (literal->get_if<Json::Object>() != nullptr) literal = items_of_object(*literal);
  for (const Json& item : *literal->get_if<Json::Array>()) {
    if (item.get_if<Json::Array>() == nullptr && item.get_if<Json::Object>() == nullptr) {
      add_tag(name_in(item), found.tags);
      continue;
    }
    std::optional<CharacterSpan> span = span_in(item);
    if (!span) return std::nullopt;
    // An answer that overlaps an earlier one is another person's reading of it.
    const auto overlaps = [&](const CharacterSpan& other) {
      return other.start < span->end && span->start < other.end;
    };
    if (item["answer_start"].is_null() || std::ranges::none_of(found.spans, overlaps))
      found.spans.push_back(*std::move(span));
  }
  return found.tags.size() > 0 && !found.spans.empty() ? std::nullopt : std::optional(std::move(found));
}

}  // namespace tightfit
