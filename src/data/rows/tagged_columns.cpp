#include "data/rows/tagged_columns.h"

#include <algorithm>
#include <set>

#include <limits>
#include "base/error.h"
#include "data/cells/annotation.h"
#include "data/tables/conll_table.h"

namespace tightfit {
namespace {

// A shorter text may be as long as its class's name by chance.
constexpr size_t kShortestTaggedString = 12;

size_t count_of_spaced_words(std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; at < text.size(); ++at)
    count += !is_space(text[at]) && (at == 0 || is_space(text[at - 1])) ? 1 : 0;
  return count;
}

// Counts the first rows that have each form.
struct FormCensus {
  size_t rows = 0;
  size_t listed = 0;
  size_t listed_with_tags = 0;
  size_t with_spans = 0;
  size_t with_empty_lists = 0;
  size_t with_tags = 0;
  size_t shortest_text = std::numeric_limits<size_t>::max();
  size_t tag_for_each_word = 0;
  size_t tag_for_each_character = 0;
  bool has_prefixes = false;
  bool has_lists = false;
  bool has_names = false;
  std::set<size_t> lengths;

  void add_label(std::string_view text, const std::optional<TaggedText>& words, std::string_view cell) {
    const std::optional<Annotation> label = annotation_in(cell, false);
    if (!label) return;
    with_spans += label->spans.empty() ? 0 : 1;
    const StringList& tags = label->tags;
    with_empty_lists += tags.size() == 0 && label->spans.empty() ? 1 : 0;
    if (tags.size() == 0) return;
    ++with_tags;
    has_lists |= label->is_list;
    lengths.insert(tags.size());
    for (size_t i = 0; i < tags.size(); ++i) {
      has_prefixes |= parse_tag(tags[i]).has_prefix || tags[i] == "O";
      has_names |= !parse_number(tags[i]) && !parse_truth(tags[i]) && !means_missing(tags[i]);
    }
    if (words) listed_with_tags += words->words.size() == tags.size() && label->is_list ? 1 : 0;
    const size_t spaced = count_of_spaced_words(text);
    const size_t characters = CharacterCursor(text).character_at(text.size());
    shortest_text = std::min(shortest_text, characters);
    const size_t letters =
        label->is_list || tags.size() > 1 ? tags.size() : CharacterCursor(tags[0]).character_at(tags[0].size());
    const bool is_by_character = spaced != letters && characters == letters;
    tag_for_each_character += is_by_character ? 1 : 0;
    tag_for_each_word += !is_by_character && spaced == tags.size() ? 1 : 0;
  }

  bool most(size_t count) const { return count > 0 && 2 * count >= with_tags; }

  // Lists of numbers that all have one length are a label for each item, and a class may be called "O" or "B-cell".
  bool is_plainly_tagged() const {
    // Entities may be so rare that the first rows have none.
    if (with_spans > with_tags || (rows > 0 && with_empty_lists == rows)) return true;
    if (2 * listed > rows) return most(listed_with_tags) && (lengths.size() > 1 || has_prefixes);
    if (most(tag_for_each_character) && has_lists) return lengths.size() > 1 || has_names;
    if (tag_for_each_character == rows && rows > 0) return shortest_text >= kShortestTaggedString;
    return 10 * tag_for_each_word >= 9 * with_tags && has_prefixes && lengths.size() > 1;
  }
};

}  // namespace

std::optional<TaggedForm> tagged_form(const TableRequest& request, std::span<const std::string_view> texts,
                                      std::span<const std::string_view> labels) {
  FormCensus census;
  for (size_t row = 0; row < texts.size(); ++row) {
    if (trimmed(texts[row]).empty()) continue;
    ++census.rows;
    const std::optional<TaggedText> words = listed_words(texts[row]);
    census.listed += words ? 1 : 0;
    if (!labels.empty()) census.add_label(texts[row], words, trimmed(labels[row]));
  }
  if (request.tagging == Tagging::inferred && !census.is_plainly_tagged()) return std::nullopt;
  if (2 * census.listed > census.rows) return TaggedForm{TagUnit::word, true};
  if (labels.empty()) return TaggedForm{request.tag_unit, false};
  if (census.with_tags <= census.with_spans)
    return TaggedForm{request.tag_unit == TagUnit::spaced && census.with_spans > 0 ? TagUnit::word : request.tag_unit,
                      false};
  return TaggedForm{census.tag_for_each_character > census.tag_for_each_word ? TagUnit::character : TagUnit::spaced,
                    false};
}

void ask_for_conll_columns(TableRequest& request) {
  if (request.text.size() > 1 || !request.text_template.empty()) {
    refuse("{}: is a CoNLL file, which has one text in each row and no other columns.\nLeave {} out.",
           request.path.string(), request.text_template.empty() ? request.flag("text") : "--template");
  }
  const auto is_numbered = [](const std::vector<std::string>& names) {
    return names.size() == 1 && parse_number(names.front());
  };
  const bool wants_tags = !request.labels.empty() || request.is_trained_on;
  if (!is_numbered(request.text)) request.text = {kConllWords};
  if (wants_tags && !is_numbered(request.labels)) request.labels = {kConllTags};
  request.tagging = Tagging::required;
}

}  // namespace tightfit
