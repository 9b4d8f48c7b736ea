#include "data/labels/word_tags.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/column_names.h"
#include "data/cells/literal.h"
#include "data/cells/row_room.h"
#include "data/labels/label_refusals.h"
#include "data/labels/label_spelling.h"
#include "data/rows/label_list.h"

namespace tightfit {
namespace {

constexpr size_t kMostWordTags = 10'000;

// Returns nothing for a row whose label is missing.
std::optional<Annotation> checked_annotation(const LabelCells& labels, size_t row, TagUnit unit,
                                             std::span<const std::string> missing) {
  const std::string_view cell = labels.cells[row];
  if (is_named_missing(cell, missing)) return std::nullopt;
  require_room_for_row(kLiteralFactor * cell.size(), labels.file, labels.lines[row]);
  if (std::optional<Annotation> found = annotation_in(cell, unit == TagUnit::character)) return found;
  if (cell.empty()) {
    refuse(
        "{}: the label is empty.\nWrite [] for a text without spans, or pass --missing-label NA to leave such rows "
        "out.",
        labels.place(row));
  }
  refuse(
      "{}: {} is not a whole list of tags or of spans.\nWrite tags like [\"B-PER\", \"O\"], or spans like [[0, 3, "
      "\"PER\"]] or [{{\"start\": 0, \"end\": 3, \"label\": \"PER\"}}].",
      labels.place(row), in_quotes(cell));
}

// Records how often each tag occurs, and the first row that has it.
struct TagUse {
  size_t count = 0;
  size_t first_row = 0;
};
using TagUses = std::map<std::string, TagUse, std::less<>>;

TagUses census_of_tags(const LabelSpool& labels, const LabelHints& hints, TagUnit unit) {
  TagUses uses;
  size_t row = 0;
  labels.any_cell([&](const LabelCells& block, size_t cell) {
    const auto add = [&](const std::string& name) { ++uses.try_emplace(name, 0, row).first->second.count; };
    const Annotation label = checked_annotation(block, cell, unit, hints.missing).value_or(Annotation{});
    for (size_t i = 0; i < label.tags.size(); ++i) {
      if (!label.tags[i].empty() && !is_named_missing(label.tags[i], hints.missing)) add(class_key(label.tags[i]));
    }
    for (const CharacterSpan& span : label.spans) {
      for (const std::string& name : {std::string("O"), "B-" + span.type, "I-" + span.type}) add(name);
    }
    if (uses.size() > kMostWordTags) {
      refuse("{}: the labels have more than {} different tags by this row.\nCheck that --label names the tags.",
             block.place(cell), kMostWordTags);
    }
    ++row;
    return false;
  });
  return uses;
}

// Among tags with prefixes, only the outside one has none. Any other is a slip, such as 0 for O.
void refuse_stray_tag(const LabelSpool& labels, const TagUses& uses) {
  size_t plain = 0;
  const TagUses::value_type* stray = nullptr;
  for (const TagUses::value_type& use : uses) {
    if (parse_tag(use.first).has_prefix) continue;
    ++plain;
    if (use.first != "O" && (stray == nullptr || use.second.count < stray->second.count)) stray = &use;
  }
  const size_t prefixed = uses.size() - plain;
  if (stray == nullptr || plain == 1 || plain > 2 * prefixed) return;
  refuse(
      "{}: the tag {} has no prefix such as B- or I-, and the others have.\nCorrect it, or name it with "
      "--missing-label if it stands for no label.",
      labels.row(stray->second.first_row).place(0), in_quotes(stray->first));
}

// Tags without prefixes are left alone, since single letters of both cases may be different classes.
void refuse_types_that_differ_in_case(const LabelSpool& labels, const TagUses& uses) {
  std::map<std::string, const TagUses::value_type*> first_uses;
  for (const TagUses::value_type& use : uses) {
    const Tag tag = parse_tag(use.first);
    if (!tag.has_prefix) continue;
    const TagUses::value_type* other = first_uses.try_emplace(folded_name(tag.type), &use).first->second;
    if (parse_tag(other->first).type == tag.type) continue;
    const bool is_rarer = use.second.count < other->second.count;
    refuse("{}: the types {} and {} differ only in their letter case.\nSpell each type in one way.",
           labels.row((is_rarer ? use : *other).second.first_row).place(0), in_quotes(tag.type),
           in_quotes(parse_tag(other->first).type));
  }
}

std::string described(const CharacterSpan& span) {
  return fmt::format("[{}, {}, {}]", span.start, span.end, in_quotes(span.type));
}

// Sorts the spans, drops those that are repeated, and returns their bytes.
std::vector<TextRange> checked_ranges(std::vector<CharacterSpan>& spans, std::string_view text,
                                      const std::function<std::string()>& place) {
  const auto key = [](const CharacterSpan& span) { return std::tie(span.start, span.end, span.type); };
  std::ranges::sort(spans, {}, key);
  spans.erase(std::ranges::unique(spans, {}, key).begin(), spans.end());
  CharacterCursor cursor(text);
  std::vector<TextRange> ranges;
  for (size_t i = 0; i < spans.size(); ++i) {
    const CharacterSpan& span = spans[i];
    if (span.start >= span.end) {
      refuse(
          "{}: the span {} does not end after its start.\nGive the first character and the one after the last, counted "
          "from 0.",
          place(), described(span));
    }
    const std::optional<size_t> start = span.start < 0 ? std::nullopt : cursor.byte_at(span.start);
    const std::optional<size_t> end = start ? cursor.byte_at(span.end) : std::nullopt;
    if (!start || !end) {
      refuse(
          "{}: the span {} lies outside its text, which has {}.\nCount characters from 0, as Python does, and not "
          "bytes. Spans go with the last column of --text.",
          place(), described(span), counted(static_cast<int64_t>(cursor.character_at(text.size())), "character"));
    }
    if (i > 0 && span.start < spans[i - 1].end) {
      refuse(
          "{}: the spans {} and {} overlap, and a token has one tag.\nKeep one of them, or train a model for each "
          "type.",
          place(), described(spans[i - 1]), described(span));
    }
    const std::string_view inside = text.substr(*start, *end - *start);
    if (span.text && folded_name(*span.text) != folded_name(inside)) {
      refuse(
          "{}: the span {} holds {}, and its label says {}.\nCount characters from 0, as Python does, and let the end "
          "be the one after the last.",
          place(), described(span), in_quotes(inside), in_quotes(*span.text));
    }
    ranges.push_back(without_spaces(text, {static_cast<uint32_t>(*start), static_cast<uint32_t>(*end)}));
  }
  return ranges;
}

WordTag word_tag(size_t number, bool starts) {
  WordTag tag;
  tag.number = number & WordTag::kMissing;
  tag.starts_entity = starts ? 1 : 0;
  return tag;
}

}  // namespace

InferredTask infer_tags(const LabelSpool& labels, const LabelHints& hints, TagUnit unit) {
  const TagUses uses = census_of_tags(labels, hints, unit);
  if (uses.size() < 2) {
    refuse_column(labels,
                  uses.empty()
                      ? "no row has a tag or a span, so there is nothing to learn"
                      : fmt::format("every tag is {}, so there is nothing to learn", in_quotes(uses.begin()->first)),
                  "Check --label, and that --rows reaches an entity");
  }
  InferredTask inferred = {{.task = TaskKind::tokens,
                            .columns = labels.heading().columns,
                            .classes = hints.tag_names,
                            .missing = hints.missing,
                            .tag_unit = unit,
                            .f_beta = hints.f_beta}};
  std::vector<std::string>& classes = inferred.scheme.classes;
  if (const auto declared = declared_classes(labels.heading()); classes.empty() && declared && declared->are_numbered)
    classes = declared->names;
  if (!classes.empty()) {
    check_label_names(classes, classes.size(), "");
    inferred.scheme.accepts_positions = true;
    return inferred;
  }
  refuse_stray_tag(labels, uses);
  refuse_types_that_differ_in_case(labels, uses);
  for (const auto& [name, use] : uses) classes.push_back(name);
  sort_classes(classes);
  if (std::ranges::all_of(classes, [](const std::string& name) { return parse_number(name).has_value(); })) {
    if (std::ranges::any_of(
            classes, [](const std::string& name) { return name.find_first_not_of("0123456789") != std::string::npos; }))
      refuse_column(labels, "some tags are fractions or below 0, and a tag is a class",
                    "Use whole numbers from 0, and name any that stands for no label with --missing-label");
    if (classes.size() > 2)
      inferred.warning =
          "the tags are numbers, so 0 is taken as O and each other as a type of its own.\nIf they stand for tags such "
          "as B-PER and I-PER, name those in order with --label-names.";
    return inferred;
  }
  std::ranges::stable_sort(
      classes, {}, [](const std::string& name) { return std::pair(parse_tag(name).type, parse_tag(name).position); });
  return inferred;
}

std::vector<WordTag> WordTagReader::read(const LabelCells& labels, size_t row, const TaggedText& text, TagUnit unit) {
  const Cell cell = {labels, row};
  std::optional<Annotation> label = checked_annotation(labels, row, unit, scheme_->missing);
  if (!label) return std::vector<WordTag>(text.words.size());
  if (!label->spans.empty() && text.is_listed) {
    refuse("{}: has spans, and the text is a list of words.\nGive a tag for each word, or the text as one string.",
           cell.place());
  }
  const bool may_have_spans = !text.is_listed && unit != TagUnit::spaced;
  if (!label->spans.empty() || (label->tags.size() == 0 && may_have_spans))
    return from_spans(cell, std::move(label->spans), text);
  if (!text.is_listed && (unit == TagUnit::token || unit == TagUnit::word)) {
    refuse(
        "{}: has tags, and the first rows have spans or empty lists.\nWrite each span as [start, end, type] inside the "
        "list. If the tags are of the whole text, pass --task multilabel.",
        cell.place());
  }
  if (label->tags.size() != text.words.size()) {
    const std::string_view noun = unit == TagUnit::character ? "character" : "word";
    refuse("{}: has {} for {}.\nGive each {} one tag{}.", cell.place(), counted(std::ssize(label->tags), "tag"),
           counted(std::ssize(text.words), noun), noun,
           unit == TagUnit::spaced ? ". The text is cut at its spaces, unless it is a list of words" : "");
  }
  return from_tags(cell, label->tags);
}

std::optional<size_t> WordTagReader::find(std::string_view name) const {
  if (const std::optional<size_t> number = index_.find(name)) return number;
  const std::optional<double> position = scheme_->accepts_positions ? parse_number(name) : std::nullopt;
  const bool is_known =
      position >= 0.0 && position < static_cast<double>(tags_.size()) && *position == std::floor(*position);
  return is_known ? std::optional(static_cast<size_t>(*position)) : std::nullopt;
}

std::vector<WordTag> WordTagReader::from_tags(const Cell& cell, const StringList& names) const {
  std::vector<WordTag> words(names.size());
  Tag before;
  for (size_t word = 0; word < names.size(); ++word) {
    const std::string_view name = names[word];
    if (name.empty() || is_named_missing(name, scheme_->missing)) continue;
    std::optional<size_t> number = find(name);
    const Tag tag = number ? tags_[*number] : tags_.parse(name);
    const bool starts = starts_entity(std::exchange(before, tag), tag);
    // A table may use a prefix that the model's own did not, such as the rare B- of the IOB1 scheme.
    if (const auto type = number ? std::nullopt : tags_.find_type(tag.type))
      number = tags_.tag_for(*type, starts, false);
    if (!number) {
      refuse("{}: the tag {} of word {} is not one of the model's, {}.\n{}.", cell.place(), in_quotes(name), word + 1,
             quoted_list(scheme_->classes),
             !parse_number(name) ? "Correct it, or train on that tag too"
             : scheme_->accepts_positions
                 ? "Give --label-names a name for every number from 0, or name this one with --missing-label"
                 : "Write the tags as their names, since this model does not know their numbers");
    }
    words[word] = word_tag(*number, starts);
  }
  return words;
}

std::vector<WordTag> WordTagReader::from_spans(const Cell& cell, std::vector<CharacterSpan> spans,
                                               const TaggedText& text) {
  const std::vector<TextRange> ranges = checked_ranges(spans, text.text, [&] { return cell.place(); });
  const std::vector<TextRange>& words = text.words;
  std::vector<WordTag> tags(words.size(), word_tag(tags_.outside().value_or(WordTag::kMissing), false));
  size_t next = 0;
  for (size_t i = 0; i < spans.size(); ++i, ++spans_) {
    const std::optional<size_t> type = tags_.find_type(spans[i].type);
    if (!type) {
      refuse("{}: the type {} is in none of the model's tags, {}.\nCorrect it, or train on that type too.",
             cell.place(), in_quotes(spans[i].type), quoted_list(scheme_->classes));
    }
    // A word of no length is the mark of a space, and goes with the text after it.
    while (next < words.size() && words[next].end <= ranges[i].start && words[next].start < ranges[i].start) ++next;
    const size_t first = next;
    while (next < words.size() && words[next].start < ranges[i].end) ++next;
    for (size_t word = first; word < next; ++word)
      tags[word] = word_tag(tags_.tag_for(*type, word == first, word + 1 == next), word == first);
    lost_ += first == next ? 1 : 0;
    widened_ += first < next && (words[first].start < ranges[i].start || words[next - 1].end > ranges[i].end) ? 1 : 0;
  }
  return tags;
}

std::vector<std::string> WordTagReader::notes(std::string_view file) const {
  std::vector<std::string> notes;
  const auto note = [&](int64_t count, std::string_view what) {
    if (count > 0)
      notes.push_back(fmt::format("{}: {} of {} {}.", file, with_commas(count), counted(spans_, "span"), what));
  };
  note(widened_, "started or ended inside a token, and had to be widened");
  note(lost_, "had no token that was not another span's, and had to be left out");
  return notes;
}

}  // namespace tightfit
