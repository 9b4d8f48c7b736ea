#include "blend/common_table.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/wording.h"
#include "data/splits/split.h"
#include "tuning/parts.h"

namespace tightfit {
namespace {

std::string_view rows_in_words(Predicted which) {
  return which == Predicted::held_out ? "held-out rows"
         : which == Predicted::valid  ? "rows of --valid"
                                      : "rows of --test";
}

// Returns how the two differ, or "".
std::string difference(const StoredPredictions& one, const StoredPredictions& other) {
  if (one.ids.size() != other.ids.size())
    return fmt::format("they have {} and {}", counted(std::ssize(one.ids), "row"), with_commas(std::ssize(other.ids)));
  const bool have_labels = one.targets.rows() > 0 && other.targets.rows() > 0;
  for (size_t row = 0; row < one.ids.size(); ++row) {
    if (one.ids[row] != other.ids[row])
      return fmt::format("one has the id {} where the other has {}", in_quotes(one.ids[row]),
                         in_quotes(other.ids[row]));
    if (one.reading == other.reading && in_part(one.keys[row], 0) != in_part(other.keys[row], 0))
      return fmt::format("the row with the id {} has different texts", in_quotes(one.ids[row]));
    for (size_t output = 0; have_labels && output < one.targets.outputs(); ++output) {
      const float a = one.targets.label(row, output);
      const float b = other.targets.label(row, output);
      if (a != b && !(std::isnan(a) && std::isnan(b)))
        return fmt::format("the row with the id {} has different labels", in_quotes(one.ids[row]));
    }
  }
  return "";
}

}  // namespace

std::optional<CommonTable> CommonTable::of(std::span<const std::string> runs, Predicted which, Observer& observer) {
  const auto has_it = [&](const std::string& run) { return is_present(RunFolder(run).stored_predictions(which)); };
  if (const auto lacking = std::ranges::find_if_not(runs, has_it); lacking != runs.end()) {
    if (std::ranges::any_of(runs, has_it))
      observer.warning(
          fmt::format("{} has no predictions for the {}, so the blend has none either.\nGive that table to tightfit "
                      "predict, with the blend as --model.",
                      *lacking, rows_in_words(which)));
    return std::nullopt;
  }
  CommonTable table{StoredPredictions::read(RunFolder(runs.front()).stored_predictions(which))};
  StoredPredictions& first = table.first;
  table.rows = all_rows(first.ids.size());
  table.logits.push_back(std::exchange(first.logits, {}));
  for (const std::string& run : runs.subspan(1)) {
    StoredPredictions own = StoredPredictions::read(RunFolder(run).stored_predictions(which));
    if (!first.targets.scheme().means_the_same_as(own.targets.scheme())) {
      refuse(
          "{} is {}, but {} is {}.\nBlend only runs of the same task, with the same classes in the same order and the "
          "same --label-transform.",
          runs.front(), first.targets.scheme().description(), run, own.targets.scheme().description());
    }
    if (const std::string found = difference(first, own); !found.empty()) {
      refuse("{} and {} have different {}: {}.\n{}", runs.front(), run, rows_in_words(which), found,
             which == Predicted::held_out
                 ? "Train both on one table with --folds, or with the same --valid or the same --split-seed."
                 : "Train both with the same table.");
    }
    for (size_t row = 0; row < own.unscored.size(); ++row)
      first.unscored[row] = first.unscored[row] || own.unscored[row];
    for (size_t row = 0; own.has_groups && !first.has_groups && row < own.keys.size(); ++row)
      first.keys[row] = in_part(first.keys[row], part_of(own.keys[row]));
    first.has_groups |= own.has_groups;
    if (!first.samples_ids) first.samples_ids = std::move(own.samples_ids);
    table.logits.push_back(std::move(own.logits));
  }
  if (std::ranges::count(first.unscored, true) > 0) first.targets.leave_unscored(first.unscored);
  return table;
}

}  // namespace tightfit
