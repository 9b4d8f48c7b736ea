#include "data/splits/groups.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/random.h"
#include "base/wording.h"
#include "data/cells/label_cells.h"
#include "data/labels/strata.h"

namespace tightfit {
namespace {

// Only so many of the emptiest parts are tried for a group, so that many folds take no longer than a few.
constexpr size_t kPartsTried = 32;
// The seed may raise a group's weight in the dealing order by up to this fraction.
constexpr double kJitter = 0.25;

// Counts the rows of each stratum in one group at a time.
class GroupCensus {
 public:
  explicit GroupCensus(const Targets& targets) : targets_(targets) {
    if (has_several_labels(targets)) {
      totals_ = positive_label_counts(targets);
    } else {
      strata_ = strata_of(targets);
      totals_.resize(size_t{std::ranges::max(strata_)} + 1);
      for (const uint32_t stratum : strata_) ++totals_[stratum];
    }
    counts_.resize(totals_.size());
  }

  void take(std::span<const uint32_t> rows) {
    for (const uint32_t stratum : present_) counts_[stratum] = 0;
    present_.clear();
    const auto add = [&](uint32_t stratum) {
      if (counts_[stratum]++ == 0) present_.push_back(stratum);
    };
    for (const uint32_t row : rows) {
      if (strata_.empty()) {
        visit_positive_labels(targets_, row, add);
      } else {
        add(strata_[row]);
      }
    }
  }

  size_t strata() const { return totals_.size(); }
  std::span<const uint32_t> present() const { return present_; }
  uint32_t count(uint32_t stratum) const { return counts_[stratum]; }
  uint32_t total(uint32_t stratum) const { return totals_[stratum]; }

 private:
  const Targets& targets_;
  std::vector<uint32_t> strata_;  // empty when a row may have several
  std::vector<uint32_t> totals_;
  std::vector<uint32_t> counts_;
  std::vector<uint32_t> present_;
};

// Gives each group to the part (a fold, or a side of a split) where it adds least to the chi-squared distance from the
// parts' shares of each stratum and of all rows. The groups that matter most go first, and small ones then even it out.
class GroupDealer {
 public:
  GroupDealer(const Targets& targets, const Groups& groups, std::vector<double> shares)
      : groups_(groups),
        census_(targets),
        shares_(std::move(shares)),
        rows_(targets.rows()),
        size_weight_(std::sqrt(static_cast<double>(census_.strata()))),
        held_(shares_.size() * census_.strata()) {}

  // Returns each row's part.
  std::vector<int32_t> deal(Key key) {
    const std::vector<uint32_t> order = weightiest_first(key);
    std::vector<int32_t> parts(rows_, Folds::kAlwaysTrained);
    for (int32_t part = 0; part < std::ssize(shares_); ++part) by_size_.emplace(0, part);
    size_t empty_parts = shares_.size();
    for (size_t dealt = 0; dealt < order.size(); ++dealt) {
      const std::span<const uint32_t> rows = groups_.rows_of(order[dealt]);
      census_.take(rows);
      auto chosen = by_size_.extract(order.size() - dealt == empty_parts ? by_size_.begin() : cheapest(rows.size()));
      auto& [size, part] = chosen.value();
      empty_parts -= size == 0 ? 1 : 0;
      size += rows.size();
      for (const uint32_t stratum : census_.present())
        held_[part * census_.strata() + stratum] += census_.count(stratum);
      for (const uint32_t row : rows) parts[row] = part;
      by_size_.insert(std::move(chosen));
    }
    return parts;
  }

 private:
  using Parts = std::set<std::pair<size_t, int32_t>>;

  // Returns the cost of adding the census's group to a part with `size` rows and `held` of each stratum (0 if empty).
  double cost(size_t rows, size_t size, std::span<const uint32_t> held) const {
    const auto growth = [](double added, double before, double total) { return added * (2 * before + added) / total; };
    double sum =
        size_weight_ * growth(static_cast<double>(rows), static_cast<double>(size), static_cast<double>(rows_));
    for (const uint32_t stratum : census_.present())
      sum += growth(census_.count(stratum), held.empty() ? 0 : held[stratum], census_.total(stratum));
    return sum;
  }

  std::vector<uint32_t> weightiest_first(Key key) {
    std::vector<float> weights(groups_.count());
    for (size_t group = 0; group < weights.size(); ++group) {
      const std::span<const uint32_t> rows = groups_.rows_of(group);
      census_.take(rows);
      weights[group] = static_cast<float>(cost(rows.size(), 0, {}) * (1 + kJitter * uniform(key, group)));
    }
    std::vector<uint32_t> order = all_rows(weights.size());
    std::ranges::sort(order, {}, [&](uint32_t group) { return std::pair(-weights[group], group); });
    return order;
  }

  Parts::const_iterator cheapest(size_t rows) const {
    auto best = by_size_.begin();
    double least = std::numeric_limits<double>::infinity();
    size_t tried = 0;
    for (auto next = by_size_.begin(); next != by_size_.end() && tried < kPartsTried; ++next, ++tried) {
      const auto [size, part] = *next;
      const auto held = std::span(held_).subspan(part * census_.strata(), census_.strata());
      if (const double added = cost(rows, size, held) / shares_[part]; added < least) {
        least = added;
        best = next;
      }
    }
    return best;
  }

  const Groups& groups_;
  GroupCensus census_;
  std::vector<double> shares_;
  size_t rows_;
  double size_weight_;          // so that many strata together do not drown the parts' sizes
  std::vector<uint32_t> held_;  // by part, then by stratum
  Parts by_size_;
};

}  // namespace

Groups::Groups(const StringList& cells) : rows_(all_rows(cells.size())) {
  // Trimming once keeps it out of the sort.
  std::vector<std::string_view> values(cells.size());
  for (size_t row = 0; row < values.size(); ++row) values[row] = trimmed(cells[row]);
  std::ranges::stable_sort(rows_, {}, [&](uint32_t row) { return values[row]; });
  for (uint32_t place = 0; place < rows_.size(); ++place) {
    if (place == 0 || values[rows_[place]] != values[rows_[place - 1]]) starts_.push_back(place);
  }
  starts_.push_back(static_cast<uint32_t>(rows_.size()));
}

Groups::Groups(std::span<const uint32_t> number_of_row, std::string_view noun)
    : noun_(noun), rows_(all_rows(number_of_row.size())) {
  std::ranges::stable_sort(rows_, {}, [&](uint32_t row) { return number_of_row[row]; });
  for (uint32_t place = 0; place < rows_.size(); ++place) {
    if (place == 0 || number_of_row[rows_[place]] != number_of_row[rows_[place - 1]]) starts_.push_back(place);
  }
  starts_.push_back(static_cast<uint32_t>(rows_.size()));
}

Groups Groups::only(const std::function<bool(size_t)>& is_wanted) const {
  Groups some;
  some.noun_ = noun_;
  some.starts_ = {0};
  for (size_t group = 0; group < count(); ++group) {
    if (!is_wanted(group)) continue;
    some.rows_.insert(some.rows_.end(), rows_of(group).begin(), rows_of(group).end());
    some.starts_.push_back(static_cast<uint32_t>(some.rows_.size()));
  }
  return some;
}

size_t Groups::largest() const {
  size_t most = 0;
  for (size_t group = 0; group < count(); ++group) most = std::max(most, rows_of(group).size());
  return most;
}

Folds grouped_folds(const Targets& targets, const Groups& groups, int64_t count, uint64_t seed) {
  if (const auto most = static_cast<int64_t>(groups.count()); count > most) {
    if (groups.noun() != "group")
      refuse("--folds: {} is more than the {}, and equal texts stay in one fold.\nPass fewer.", count,
             counted(most, groups.noun()));
    refuse("--folds: {} is more than the {} of --group.\nPass fewer, or name a column with more values.", count,
           counted(most, "group"));
  }
  return {static_cast<int32_t>(count),
          GroupDealer(targets, groups, std::vector<double>(count, 1)).deal(stream_key(seed, "folds"))};
}

Folds grouped_split(const Targets& targets, const Groups& groups, double fraction, uint64_t seed) {
  if (groups.count() < 2 && groups.noun() != "group")
    refuse("--valid-fraction: every row has the same tokens, so none can be held out.\nCheck --text and --max-length.");
  if (groups.count() < 2) {
    refuse("--group: all the rows are one group, so none can be held out.\nName another column, or pass --valid FILE.");
  }
  Folds folds{1, GroupDealer(targets, groups, {fraction, 1 - fraction}).deal(stream_key(seed, "split"))};
  std::ranges::replace(folds.of_row, 1, Folds::kAlwaysTrained);
  return folds;
}

}  // namespace tightfit
