#include "train/tables/repeated_texts.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/splits/folds.h"
#include "data/tokens/dataset.h"

namespace tightfit {
namespace {

// Fewer repeats move a score by less than a point, and public test sets have some.
constexpr double kLeastRepeated = 0.01;
// With more, the table is the training table, and too little of it would be left to score.
constexpr double kMostRepeated = 0.9;

// Indexes the rows of --train by their tokens, which are all that the model sees of a text.
class TrainingTexts {
 public:
  using Key = std::pair<uint32_t, uint32_t>;  // in halves, so that a Text needs no padding
  using Text = std::pair<Key, int32_t>;       // with its fold

  explicit TrainingTexts(const TrainingData& data) : texts_(data.train.tokens.rows()) {
    data.train.tokens.scan([&](size_t row, std::span<const int32_t> ids) {
      texts_[row] = {halves_of(data.train.tokens.key_of(row, ids)), data.folds.of_row[row]};
    });
    std::ranges::sort(texts_);
  }

  // Returns the training rows that have these tokens, sorted by fold.
  std::span<const Text> like(uint64_t key) const {
    return std::ranges::equal_range(texts_, halves_of(key), {}, &Text::first);
  }

 private:
  static Key halves_of(uint64_t key) { return {static_cast<uint32_t>(key >> 32U), static_cast<uint32_t>(key)}; }

  std::vector<Text> texts_;
};

struct RepeatedRows {
  std::vector<bool> rows;
  int64_t held_out = 0;
  bool empties_a_fold = false;
};

RepeatedRows repeated_across_folds(const TrainingData& data, const TrainingTexts& texts) {
  RepeatedRows found{std::vector<bool>(data.train.tokens.rows())};
  std::vector<bool> keeps_a_row(data.folds.count);
  data.train.tokens.scan([&](size_t row, std::span<const int32_t> ids) {
    const int32_t fold = data.folds.of_row[row];
    if (fold == Folds::kAlwaysTrained) return;
    ++found.held_out;
    const auto alike = texts.like(data.train.tokens.key_of(row, ids));
    found.rows[row] = alike.front().second != alike.back().second;
    if (!found.rows[row]) keeps_a_row[fold] = true;
  });
  found.empties_a_fold = std::ranges::count(keeps_a_row, false) > 0;
  return found;
}

RepeatedRows repeated_in(const Dataset& table, const TrainingData& data, const TrainingTexts& texts) {
  RepeatedRows found{std::vector<bool>(table.tokens.rows()), static_cast<int64_t>(table.tokens.rows())};
  table.tokens.scan([&](size_t row, std::span<const int32_t> ids) {
    const auto alike = texts.like(table.tokens.key_of(row, ids));
    found.rows[row] = !alike.empty() && (data.cross_validates || alike.front().second == Folds::kAlwaysTrained);
  });
  return found;
}

}  // namespace

std::vector<std::string> leave_repeats_unscored(const DataJob& job, TrainingData& data) {
  const TrainingTexts texts(data);
  std::vector<std::string> warnings;
  const auto settle = [&](Dataset& table, const RepeatedRows& repeated, std::string_view noun,
                          std::string_view remedy) {
    const int64_t count = std::ranges::count(repeated.rows, true);
    const double share = count == 0 ? 0 : static_cast<double>(count) / static_cast<double>(repeated.held_out);
    if (share < kLeastRepeated) return;
    const std::string found = fmt::format("texts of {} of {} ({:.0f}%) also occur in training", with_commas(count),
                                          counted(repeated.held_out, noun), 100 * share);
    if (table.has_targets() && !job.settings.first_rules && share <= kMostRepeated && !repeated.empties_a_fold) {
      table.targets.leave_unscored(repeated.rows);
      return job.observer.note(fmt::format("The {}, so the metrics leave those out.", found));
    }
    if (&table == &data.train && !job.settings.split.has_fold_column && !job.settings.first_rules) {
      refuse(
          "--group: the {}, since several groups have them, and too few others are left to score.\nRemove those "
          "texts, or leave --group out.",
          found);
    }
    warnings.push_back(fmt::format("the {}, which makes the score too optimistic.\n{}.", found, remedy));
  };
  settle(data.train, repeated_across_folds(data, texts), data.cross_validates ? "held-out row" : "validation row",
         "Give equal texts one fold, or make the folds with --folds");
  if (data.valid_table) {
    settle(*data.valid_table, repeated_in(*data.valid_table, data, texts), "validation row",
           !data.train.has_targets() ? "Remove them from --train or from --valid"
                                     : "Remove them from --train or from --valid, or leave --valid out");
  }
  if (data.test && data.test->has_targets())
    settle(*data.test, repeated_in(*data.test, data, texts), "test row", "Rely on the score of the held-out rows");
  return warnings;
}

size_t bytes_to_find_repeats(const TrainingData& data) {
  size_t bits = 0;
  for (const Dataset* table : data.tables()) bits += 2 * table->tokens.rows();
  return data.train.tokens.rows() * sizeof(TrainingTexts::Text) + bits / 8;
}

}  // namespace tightfit
