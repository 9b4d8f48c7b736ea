#include "data/splits/folds.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <span>
#include <tuple>

#include "base/error.h"
#include "base/random.h"
#include "base/wording.h"
#include "data/labels/strata.h"

namespace tightfit {
namespace {

void deal_by_stratum(const Targets& targets, std::span<uint32_t> shuffled, Folds& folds) {
  sort_by_stratum(shuffled, strata_of(targets));
  for (size_t i = 0; i < shuffled.size(); ++i) folds.of_row[shuffled[i]] = static_cast<int32_t>(i % folds.count);
}

// This is the iterative stratification of Sechidis, Tsoumakas and Vlahavas, except that a full fold takes no more rows.
class LabelDealer {
 public:
  LabelDealer(const Targets& targets, std::span<const uint32_t> shuffled, Folds& folds)
      : targets_(targets),
        folds_(folds),
        waiting_(positive_label_counts(targets)),
        rows_of_(waiting_.size()),
        room_(folds.count) {
    for (size_t label = 0; label < rows_of_.size(); ++label) rows_of_[label].reserve(waiting_[label]);
    for (const uint32_t row : shuffled)
      visit_positive_labels(targets, row, [&](uint32_t label) { rows_of_[label].push_back(row); });
    const int64_t rows = std::ssize(shuffled);
    for (int32_t fold = 0; fold < folds.count; ++fold)
      room_[fold] = rows / folds.count + (fold < rows % folds.count ? 1 : 0);
  }

  // The label with the fewest rows left goes next. Rows with no label fill what room remains.
  void deal() {
    const auto labels = std::span(waiting_).first(targets_.outputs());
    for (;;) {
      const auto rarest =
          std::ranges::min_element(labels, {}, [](uint32_t rows) { return std::pair(rows == 0, rows); });
      if (*rarest == 0) break;
      deal_rows(rows_of_[rarest - labels.begin()]);
    }
    deal_rows(rows_of_.back());
  }

 private:
  // Each row goes to the fold that has the fewest of these rows, and in a tie to the one with the most room.
  void deal_rows(std::span<const uint32_t> rows) {
    std::vector<uint32_t> held(folds_.count);
    for (const uint32_t row : rows) {
      if (folds_.of_row[row] >= 0) ++held[folds_.of_row[row]];
    }
    using Claim = std::tuple<uint32_t, int64_t, int32_t>;
    std::priority_queue<Claim, std::vector<Claim>, std::greater<>> claims;
    const auto claim = [&](int32_t fold) {
      if (room_[fold] > 0) claims.emplace(held[fold], -room_[fold], fold);
    };
    for (int32_t fold = 0; fold < folds_.count; ++fold) claim(fold);
    for (const uint32_t row : rows) {
      if (folds_.of_row[row] >= 0) continue;
      const int32_t fold = std::get<2>(claims.top());
      claims.pop();
      folds_.of_row[row] = fold;
      ++held[fold];
      --room_[fold];
      claim(fold);
      visit_positive_labels(targets_, row, [&](uint32_t label) { --waiting_[label]; });
    }
  }

  const Targets& targets_;
  Folds& folds_;
  std::vector<uint32_t> waiting_;  // for each label, its rows that have no fold yet
  std::vector<std::vector<uint32_t>> rows_of_;
  std::vector<int64_t> room_;
};

}  // namespace

RowSplit Folds::split(int32_t fold) const {
  RowSplit split;
  const auto held_out = static_cast<size_t>(std::ranges::count(of_row, fold));
  split.valid.reserve(held_out);
  split.train.reserve(of_row.size() - held_out);
  for (uint32_t row = 0; row < of_row.size(); ++row) (of_row[row] == fold ? split.valid : split.train).push_back(row);
  return split;
}

Folds stratified_folds(const Targets& targets, int64_t count, uint64_t seed) {
  if (const auto rows = static_cast<int64_t>(targets.rows()); count > rows)
    refuse("--folds: {} is more than the {}.\nPass fewer.", count, counted(rows, "row"));
  std::vector<uint32_t> rows = all_rows(targets.rows());
  shuffle(stream_key(seed, "folds"), rows);
  Folds folds{static_cast<int32_t>(count), std::vector<int32_t>(rows.size(), Folds::kAlwaysTrained)};
  if (has_several_labels(targets)) {
    LabelDealer(targets, rows, folds).deal();
  } else {
    deal_by_stratum(targets, rows, folds);
  }
  return folds;
}

}  // namespace tightfit
