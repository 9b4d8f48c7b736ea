#include "tasks/output_matching.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "data/cells/class_names.h"
#include "data/cells/label_cells.h"

namespace tightfit {
namespace {

using Names = std::vector<std::string>;
// This holds each wanted name's index among the stored ones, or -1.
using Places = std::vector<int32_t>;

// Whether the names are the defaults that Transformers or tightfit gives: LABEL_0 or y_0, and so on.
bool are_unnamed(const Names& names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] != fmt::format("{}_{}", names[0].substr(0, names[0].rfind('_')), i)) return false;
  }
  return true;
}

bool count_from_zero(const Names& names) {
  Names sorted = names;
  sort_classes(sorted);
  for (size_t i = 0; i < sorted.size(); ++i) {
    if (parse_number(sorted[i]) != static_cast<double>(i)) return false;
  }
  return true;
}

bool has_any(const Places& places) { return std::ranges::max(places) >= 0; }

Places by_name(const Names& stored, const Names& wanted, size_t prefix = 0) {
  const ClassIndex index(stored);
  Places places(wanted.size());
  std::ranges::transform(wanted, places.begin(), [&](std::string_view name) {
    const std::optional<size_t> place = index.find(name.substr(prefix));
    return place ? static_cast<int32_t>(*place) : -1;
  });
  return places;
}

// Returns the length of the names' common prefix up to its last underscore, such as the `p_` of a predictions file.
size_t shared_prefix(const Names& names) {
  size_t length = names.size() > 1 ? names[0].size() : 0;
  for (const std::string& name : names)
    length = std::min<size_t>(length, std::ranges::mismatch(name, names[0]).in1 - name.begin());
  return names[0].substr(0, length).rfind('_') + 1;
}

Places by_name_or_without_prefix(const Names& stored, const Names& wanted) {
  if (Places places = by_name(stored, wanted); has_any(places)) return places;
  if (Places places = by_name(stored, wanted, shared_prefix(wanted)); has_any(places)) return places;
  Names plain = stored;
  const size_t prefix = shared_prefix(stored);
  for (std::string& name : plain) name.erase(0, prefix);
  return by_name(plain, wanted);
}

Places in_order(size_t count) {
  Places places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

// Returns each class's number in its data set, if known. A Transformers classifier's outputs are in that order.
Names class_numbers(const LabelScheme& labels, bool is_stock) {
  if (count_from_zero(labels.classes)) return labels.classes;
  if (!is_stock && labels.numbered_classes.empty()) return {};
  Names numbers;
  for (const int32_t number :
       is_stock ? in_order(labels.classes.size()) : by_name(labels.numbered_classes, labels.classes))
    numbers.push_back(std::to_string(number));
  return numbers;
}

Places match_classes(const ModelRecord& record, const LabelScheme& wanted) {
  const LabelScheme& stored = record.labels;
  const bool same_count = stored.classes.size() == wanted.classes.size();
  const bool same_column = stored.columns == wanted.columns;
  const auto says_nothing = [](const Names& names) {
    return count_from_zero(names) || (names.size() == 2 && parse_truth(names[0]));
  };
  // The classes 0 and 1 of two different columns need not mean the same.
  if (record.from_run && !same_column && says_nothing(stored.classes) && says_nothing(wanted.classes))
    return Places(wanted.classes.size(), -1);
  if (Places places = by_name_or_without_prefix(stored.classes, wanted.classes); has_any(places)) return places;
  if (!same_count || (record.from_run && !same_column)) return Places(wanted.classes.size(), -1);
  const bool is_nameless =
      are_unnamed(stored.classes) || count_from_zero(stored.classes) || count_from_zero(wanted.classes);
  const Names numbers_before = class_numbers(stored, !record.from_run);
  const Names numbers_now = class_numbers(wanted, false);
  if (is_nameless && !numbers_before.empty() && !numbers_now.empty()) return by_name(numbers_before, numbers_now);
  if (wanted.classes.size() == 2) {
    const auto positive_of = [&](const LabelScheme& labels) -> std::optional<size_t> {
      if (are_unnamed(labels.classes)) return 1;
      // Class 1 is the positive one only by custom, which GLUE's "entailment" and "not_entailment" do not follow.
      const bool is_customary = count_from_zero(labels.classes) || is_positive_word(labels.classes[0]).has_value() ||
                                is_positive_word(labels.classes[1]).has_value();
      return is_nameless && !is_customary ? std::nullopt : positive_among(labels.classes, labels.columns.front());
    };
    const std::optional<size_t> before = positive_of(stored);
    const std::optional<size_t> now = positive_of(wanted);
    if (before && now) return before == now ? Places{0, 1} : Places{1, 0};
  }
  return Places(wanted.classes.size(), -1);
}

// Makes the output whose logit is that of one of two classes against the other.
OutputRow one_against_the_other(int32_t place, int64_t stored_rows, float factor) {
  if (stored_rows == 2) return {.row = place, .minus_row = 1 - place, .factor = factor};
  return {.row = 0, .factor = place == 1 ? factor : -factor};
}

OutputStart from_classes(const ModelRecord& record, int64_t stored_rows, const LabelScheme& wanted) {
  const Places places = match_classes(record, wanted);
  const bool has_two = record.labels.classes.size() == 2;
  if (wanted.task == TaskKind::binary) {
    if (places[0] < 0 || places[1] < 0) return {{}};
    return {has_two ? one_against_the_other(places[1], stored_rows, 1) : OutputRow{places[1], places[0]}};
  }
  OutputStart outputs(places.size());
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] >= 0)
      outputs[i] = stored_rows == 1 ? one_against_the_other(places[i], 1, 0.5F) : OutputRow{places[i]};
  }
  return outputs;
}

// A binary task has one label, which goes by its column, or else by its positive class.
Places match_labels(const ModelRecord& record, const LabelScheme& wanted) {
  const LabelScheme& stored = record.labels;
  const Names names = stored.task == TaskKind::multiclass ? stored.classes : stored.columns;
  const Names wanted_names = wanted.task == TaskKind::multiclass ? wanted.classes : wanted.columns;
  if (Places places = by_name(names, wanted_names); has_any(places)) return places;
  if (Places places = by_name(stored.output_names(), wanted.output_names()); has_any(places)) return places;
  const bool same_count = names.size() == wanted_names.size();
  // A Transformers classifier's one output is a score, whatever it is called, as a reranker's is.
  const bool is_open =
      !record.from_run && (names.size() == 1 || (are_unnamed(names) && wanted.task != TaskKind::multiclass));
  if (same_count && (is_open || (!record.from_run && are_unnamed(wanted_names)))) return in_order(names.size());
  if (wanted.tag_column.empty() || !count_from_zero(wanted_names) || !same_count)
    return Places(wanted_names.size(), -1);
  return in_order(names.size());
}

}  // namespace

OutputStart match_outputs(const ModelRecord& stored, int64_t stored_rows, const LabelScheme& wanted,
                          bool has_soft_targets) {
  const LabelScheme& labels = stored.labels;
  OutputStart outputs(wanted.logits());
  // A model that scores one candidate at a time suits any choices. A Transformers classifier's one output is such a
  // score.
  const auto scores_candidates = [](const LabelScheme& scheme) {
    return scheme.task == TaskKind::choice || scheme.ranks();
  };
  if (scores_candidates(wanted) && stored_rows == 1 && (scores_candidates(labels) || !stored.from_run))
    return {{.row = 0}};
  if (scores_candidates(wanted) || scores_candidates(labels)) return outputs;
  const bool agrees_with_config =
      stored_rows == static_cast<int64_t>(labels.outputs()) || (labels.task == TaskKind::binary && stored_rows == 2);
  if (!agrees_with_config || labels.transform != wanted.transform) return outputs;
  if (wanted.tags_words()) {
    // Tags that are numbers mean nothing outside their own table.
    if (count_from_zero(wanted.classes) && (!stored.from_run || labels.columns != wanted.columns)) return outputs;
    std::ranges::transform(by_name(labels.classes, wanted.classes), outputs.begin(),
                           [](int32_t place) { return OutputRow{place}; });
    return outputs;
  }
  // A Transformers config often leaves its task unsaid, so only a run's task is compared with the table's.
  if (stored.from_run && (labels.task == TaskKind::regression) != (wanted.task == TaskKind::regression)) return outputs;
  // A run's own predictions are of its positive class, whatever that is called.
  if (stored.from_run && labels.task == TaskKind::binary && wanted.task == TaskKind::binary && has_soft_targets &&
      labels.columns == wanted.columns)
    return {one_against_the_other(1, stored_rows, wanted.classes[1] == "1" ? 1 : -1)};
  if (!labels.classes.empty() && !wanted.classes.empty() && (stored.from_run || stored_rows > 1))
    return from_classes(stored, stored_rows, wanted);
  if (stored.from_run && (labels.task == TaskKind::multiclass || wanted.task == TaskKind::multiclass)) return outputs;

  // A label's logit is high where the label holds, which in a binary task may be the class that is not the positive.
  const auto sign_of = [](const LabelScheme& scheme) {
    return scheme.task == TaskKind::binary && positive_among(scheme.classes, scheme.columns.front()) == 0 ? -1.0F
                                                                                                          : 1.0F;
  };
  const Places places = match_labels(stored, wanted);
  const float sign = sign_of(labels) * sign_of(wanted);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (places[i] < 0) continue;
    outputs[i] = labels.task == TaskKind::binary ? one_against_the_other(1, stored_rows, sign)
                                                 : OutputRow{.row = places[i], .factor = sign};
  }
  return outputs;
}

}  // namespace tightfit
