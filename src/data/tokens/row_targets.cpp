#include "data/tokens/row_targets.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "data/labels/word_tags.h"

namespace tightfit {
namespace {

std::vector<std::string> read_word_tags(const LabelSpool& labels, Dataset& data) {
  Targets& targets = data.targets;
  WordTagReader reader(targets.scheme());
  const std::optional<size_t> outside = TagSet(targets.scheme().classes).outside();
  int64_t unread = 0;
  std::vector<int32_t> places;
  labels.any_cell([&](const LabelCells& block, size_t cell) {
    const size_t row = targets.rows();
    const std::vector<WordTag> tags = reader.read(block, cell, data.words.text(row), data.request.tag_unit);
    targets.append(tags);
    places.clear();
    data.words.read_places(row, 0, tags.size(), places);
    for (size_t word = 0; word < tags.size(); ++word)
      unread += places[word] == kNoPlace && !tags[word].is_missing() && size_t{tags[word].number} != outside ? 1 : 0;
    return false;
  });
  const std::string& file = labels.heading().file;
  std::vector<std::string> notes = reader.notes(file);
  if (unread > 0) {
    notes.push_back(fmt::format(
        "{}: the model cannot read {} of entities, which {}. The metrics still count them.", file,
        counted(unread, "word"),
        data.tokens.truncated_rows() > 0 ? "--truncate cuts off or the tokenizer drops" : "the tokenizer drops"));
  }
  return notes;
}

[[noreturn]] void refuse_empty_answer(const std::string& place, const std::string& choice) {
  refuse(
      "{}: the answer is the choice {}, which is empty in this row.\nCorrect the row. If the choice was a word such as "
      "None, pandas may have dropped it.",
      place, in_quotes(choice));
}

void require_answers_with_text(const LabelSpool& labels, const Dataset& data) {
  const Targets& targets = data.targets;
  for (size_t row = 0; row < targets.rows(); ++row) {
    if (!targets.has_a_label(row) ||
        data.tokens.sequence(data.tokens.first_sequence(row) + targets.largest(row)).length > 0)
      continue;
    refuse_empty_answer(labels.row(row).place(0), targets.scheme().choices[targets.largest(row)]);
  }
}

}  // namespace

std::vector<std::string> read_targets(const LabelSpool& labels, Dataset& data) {
  if (data.targets.scheme().tags_words()) return read_word_tags(labels, data);
  data.targets.append(labels);
  if (!data.targets.scheme().choices.empty()) require_answers_with_text(labels, data);
  return {};
}

Groups group_candidates(const ColumnCells& column, Targets& targets) {
  Groups groups = read_groups(column);
  std::vector<uint32_t> numbers(targets.rows());
  for (uint32_t group = 0; group < groups.count(); ++group) {
    const std::span<const uint32_t> rows = groups.rows_of(group);
    for (const uint32_t row : rows) numbers[row] = group;
    const bool has_labels = std::ranges::any_of(rows, [&](uint32_t row) { return targets.has_a_label(row); });
    if (!has_labels || std::ranges::any_of(rows, [&](uint32_t row) { return targets.label(row, 0) > 0; })) continue;
    refuse(
        "{}: the group {} has no label above 0 among its {}, so it has no relevant candidate to rank first.\nRemove "
        "the group, or give "
        "its best candidate a grade above 0.",
        column.place(rows.front()), in_quotes(column.cells[rows.front()]), counted(std::ssize(rows), "candidate"));
  }
  if (groups.largest() < 2)
    refuse(
        "{}: every group has one candidate, so there is nothing to rank.\nName the column that the candidates of one "
        "query share.",
        column.place());
  targets.set_groups(std::move(numbers));
  return groups;
}

void check_labels(const LabelScheme& scheme, const RowChunk& chunk) {
  if (!chunk.tag_unit) {
    Targets targets(scheme);
    targets.append(chunk.labels);
    for (size_t row = 0; !chunk.choices.empty() && row < targets.rows(); ++row) {
      if (targets.has_a_label(row) && chunk.choices[targets.largest(row)][row].empty())
        refuse_empty_answer(chunk.labels.place(row), scheme.choices[targets.largest(row)]);
    }
    return;
  }
  WordTagReader reader(scheme);
  for (size_t row = 0; row < chunk.rows(); ++row) {
    TaggedText text = chunk.tagged.empty() ? TaggedText{std::string(chunk.text(row).second.value_or(chunk.first[row]))}
                                           : chunk.tagged[row];
    if (!text.is_listed && chunk.tag_unit == TagUnit::spaced) text.words = spaced_words(text.text);
    if (!text.is_listed && chunk.tag_unit == TagUnit::character) text.words = characters_of(text.text);
    reader.read(chunk.labels, row, text, *chunk.tag_unit);
  }
}

}  // namespace tightfit
