#include "train/tables/second_stage.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/random.h"
#include "base/wording.h"
#include "data/splits/split.h"

namespace tightfit {
namespace {

int32_t state_of_group(std::span<const uint32_t> rows, std::span<const int32_t> states) {
  int32_t state = SeenRows::kNew;
  for (const uint32_t row : rows) {
    state = SeenRows::joined(state, states[row]);
  }
  return state;
}

size_t held_out_in(const Folds& folds) {
  return folds.of_row.size() - std::ranges::count(folds.of_row, Folds::kAlwaysTrained);
}

// Holds out whole groups, in a random order, until they have so many rows.
void hold_out_some(const Groups& groups, double rows, Key key, Folds& folds) {
  std::vector<uint32_t> order = all_rows(groups.count());
  shuffle(key, order);
  for (const uint32_t group : order) {
    if (rows < 0.5) return;
    for (const uint32_t row : groups.rows_of(group)) folds.of_row[row] = 0;
    rows -= static_cast<double>(groups.rows_of(group).size());
  }
}

}  // namespace

size_t count_leaks(const Folds& folds, const EarlierRows& seen) {
  const std::vector<int32_t>& states = seen.states;
  size_t leaks = 0;
  for (size_t row = 0; row < states.size(); ++row) {
    if (folds.of_row[row] == Folds::kAlwaysTrained || states[row] == SeenRows::kNew) continue;
    leaks += states[row] == SeenRows::kTrainedOn || (seen.is_by_fold && states[row] != folds.of_row[row]) ? 1 : 0;
  }
  return leaks;
}

Folds hold_out_unseen(const SplitSettings& split, const Targets& targets, const Groups& groups, const Folds& drawn,
                      const EarlierRows& seen) {
  const std::vector<int32_t>& states = seen.states;
  const uint64_t seed = split.seed;
  const auto state_of = [&](size_t group) { return state_of_group(groups.rows_of(group), states); };
  const bool has_folds = split.cross_validates();
  // Folds that all start from one model may share out the rows that it held out, as they do new ones.
  const Groups free = groups.only([&](size_t group) {
    return state_of(group) == SeenRows::kNew || (has_folds && !seen.is_by_fold && state_of(group) == 0);
  });
  Folds folds{drawn.count, std::vector<int32_t>(states.size(), Folds::kAlwaysTrained)};
  const double fraction = split.valid_fraction;
  if (has_folds && std::cmp_greater_equal(free.count(), drawn.count))
    folds = grouped_folds(targets, free, drawn.count, seed);
  if (!has_folds) {
    const auto new_rows = static_cast<double>(std::ranges::count(states, SeenRows::kNew));
    if (targets.rows() > 0 && fraction * new_rows >= 1 && free.count() > 1) {
      folds = grouped_split(targets, free, fraction, seed);
    } else {
      hold_out_some(free, fraction * new_rows, stream_key(seed, "split"), folds);
    }
    hold_out_some(groups.only([&](size_t group) { return state_of(group) == 0; }),
                  fraction * (static_cast<double>(states.size()) - new_rows), stream_key(seed, "split"), folds);
  }
  for (size_t group = 0; seen.is_by_fold && group < groups.count(); ++group) {
    const int32_t fold = state_of(group);
    if (fold < 0 || fold >= folds.count) continue;
    for (const uint32_t row : groups.rows_of(group)) folds.of_row[row] = fold;
  }

  bool is_enough = seen.is_by_fold || (has_folds ? 2 : 4) * held_out_in(folds) >= held_out_in(drawn);
  for (int32_t fold = 0; fold < folds.count; ++fold) is_enough &= std::ranges::count(folds.of_row, fold) > 0;
  if (is_enough) return folds;
  if (seen.is_a_copy) {
    refuse(
        "{}: {} was trained on this table, and only its run's folder knows which rows it held out.\nName that "
        "folder, or pass rows that it has not seen as --valid, or --valid-fraction 0 to train without a score.",
        seen.flag, seen.name);
  }
  refuse(
      "{}: {} has trained on {} of these {}, so a score on them would be too optimistic, and too few others are left "
      "to hold out.\n{}, or --valid-fraction 0 to train without a score.",
      seen.flag, seen.name, with_commas(std::ranges::count(states, SeenRows::kTrainedOn)),
      counted(std::ssize(states), "row"),
      has_folds ? "Name a run with as many folds. Or in place of --folds, pass rows that it has not seen as --valid"
                : "Pass rows that it has not seen as --valid");
}

void leave_seen_rows_unscored(Dataset& table, const EarlierRows& seen, Observer& observer) {
  if (!table.has_targets() && !table.request.in_windows) return;
  const std::vector<int32_t>& states = seen.states;
  const auto is_seen = [&](int32_t state) { return state == SeenRows::kTrainedOn || (seen.is_by_fold && state >= 0); };
  const int64_t count = std::ranges::count_if(states, is_seen);
  if (count == 0) return;
  const std::string found = fmt::format("{}: {} has trained on {} of its {}", table.request.path.string(), seen.name,
                                        with_commas(count), counted(std::ssize(states), "row"));
  if (!table.request.labels_optional && 2 * count > std::ssize(states))
    refuse(
        "{}, so a score on them would be too optimistic.\nPass rows that it has not seen as --valid, or leave that "
        "out.",
        found);
  if (!table.has_targets()) return observer.warning(found + ".\nPass texts that it has not seen as --valid.");
  std::vector<bool> rows(states.size());
  std::transform(states.begin(), states.end(), rows.begin(), is_seen);
  table.targets.leave_unscored(rows);
  observer.note(found + ", so the metrics leave those out.");
}

}  // namespace tightfit
