#include "charts/target_charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/wording.h"
#include "charts/confusion.h"
#include "charts/html.h"
#include "data/labels/label_scheme.h"
#include "data/labels/label_transform.h"
#include "data/labels/targets.h"
#include "data/splits/split.h"
#include "metrics/statistics.h"

namespace tightfit {
namespace {

constexpr size_t kMostTargets = 48;
constexpr size_t kBins = 20;
// A point of a ROC curve is kept when both rates together have moved this far.
constexpr double kRocResolution = 0.008;

// Holds one output's targets and logits, for the rows that have its label.
struct Labelled {
  std::vector<double> truths;
  std::vector<double> logits;
};

Labelled labelled_in(const ScoredRows& set, size_t output) {
  Labelled column;
  column.truths.reserve(set.rows.size());
  column.logits.reserve(set.rows.size());
  for (size_t index = 0; index < set.rows.size(); ++index) {
    const double truth = set.target(index, output);
    const double logit = set.logits(index)[output];
    if (std::isnan(truth) || std::isnan(logit)) continue;
    column.truths.push_back(truth);
    column.logits.push_back(logit);
  }
  return column;
}

bool is_positive(double target) { return target >= kLeastPositive; }

std::string roc_card(const std::string& name, const Labelled& column) {
  const std::vector<Point> curve = roc_curve(column.truths, column.logits);
  if (curve.empty()) return card(name, "", remark("No ROC curve: these rows are all of one class."));
  Chart chart({"false positive rate", 0, 1}, {"true positive rate", 0, 1}, Chart::Shape::square);
  chart.add_area(curve, "c0");
  chart.add_diagonal();
  chart.add_line(curve, "c0");
  return card(name,
              fmt::format("AUC {} · {} of {} positive", shown_number(area_under_roc(column.truths, column.logits)),
                          with_commas(std::ranges::count_if(column.truths, is_positive)),
                          with_commas(std::ssize(column.truths))),
              chart.svg("ROC curve of " + name));
}

// Draws each class's histogram of probabilities, which shows where a threshold could go.
std::string histogram_card(const LabelScheme& scheme, const Labelled& column) {
  std::array<std::array<double, kBins>, 2> counts{};
  for (size_t i = 0; i < column.truths.size(); ++i) {
    const auto bin = static_cast<size_t>(kBins / (1 + std::exp(-column.logits[i])));
    ++counts.at(is_positive(column.truths[i]) ? 1 : 0).at(std::min(bin, kBins - 1));
  }
  Axis shares{"% of the class", 0, 0};
  std::array<std::vector<Point>, 2> outlines;
  for (size_t one = 0; one < 2; ++one) {
    const double rows = std::accumulate(counts[one].begin(), counts[one].end(), 0.0);
    for (size_t bin = 0; rows > 0 && bin < kBins; ++bin) {
      const double share = 100 * counts[one][bin] / rows;
      const auto left = static_cast<double>(bin);
      outlines[one].insert(outlines[one].end(), {{left / kBins, share}, {(left + 1) / kBins, share}});
      shares.include(share);
    }
  }
  Chart chart({"predicted probability", 0, 1}, shares, Chart::Shape::square);
  std::string legend;
  for (size_t one = 0; one < 2; ++one) {
    const std::string colour = fmt::format("c{}", one);
    chart.add_area(outlines[one], colour);
    chart.add_line(outlines[one], colour);
    legend += element("span", escaped(scheme.classes[one]), "key " + colour);
  }
  return card("Scores by true class", legend, chart.svg("predicted probabilities of each class"));
}

std::string scatter_card(const std::string& name, const Labelled& column, size_t charts, LabelTransform transform) {
  const std::string scale = transform == LabelTransform::none ? "" : fmt::format(" ({})", name_of(transform));
  Axis truths{"true" + scale};
  for (size_t i = 0; i < column.truths.size(); ++i) {
    truths.include(column.truths[i]);
    truths.include(column.logits[i]);
  }
  Chart chart(truths, {"predicted" + scale, truths.low, truths.high}, Chart::Shape::square);
  chart.add_diagonal();
  // All the charts together then have about as many dots as one could.
  chart.add_cloud(column.truths, column.logits, std::clamp(2 * std::sqrt(static_cast<double>(charts)), 3.0, 10.0));
  return card(name,
              fmt::format("RMSE {} · Pearson {}", shown_number(root_mean_squared_error(column.truths, column.logits)),
                          shown_number(pearson(column.truths, column.logits))),
              chart.svg("predicted against true " + name));
}

// Makes a card for each of the first targets, and appends `more`.
template <class CardOf>
std::string cards_by_target(const ScoredRows& set, CardOf card_of, const std::string& more = "") {
  const size_t shown = std::min(set.width(), kMostTargets);
  std::string cards;
  for (size_t output = 0; output < shown; ++output) {
    const std::string name = escaped(set.scheme().columns[output]);
    const Labelled column = labelled_in(set, output);
    cards +=
        column.truths.empty() ? card(name, "", remark("None of these rows has this label.")) : card_of(name, column);
  }
  return element("div", cards + more, "cards") + remark_on_rest(shown, set.width(), "targets");
}

}  // namespace

std::vector<Point> roc_curve(std::span<const double> targets, std::span<const double> scores) {
  const auto positives = static_cast<double>(std::ranges::count_if(targets, is_positive));
  const double negatives = static_cast<double>(targets.size()) - positives;
  if (positives == 0 || negatives == 0) return {};
  std::vector<uint32_t> order = all_rows(scores.size());
  std::ranges::sort(order, std::greater{}, [&](uint32_t index) { return scores[index]; });
  std::vector<Point> curve(1);
  Point counts;
  for (size_t i = 0; i < order.size(); ++i) {
    ++(is_positive(targets[order[i]]) ? counts.y : counts.x);
    const bool is_last = i + 1 == order.size();
    // No threshold lies between equal scores.
    if (!is_last && scores[order[i + 1]] == scores[order[i]]) continue;
    const Point rates{counts.x / negatives, counts.y / positives};
    if (is_last || rates.x + rates.y - curve.back().x - curve.back().y >= kRocResolution) curve.push_back(rates);
  }
  return curve;
}

std::string roc_charts(const ScoredRows& set) { return cards_by_target(set, roc_card); }

std::string two_class_charts(const ScoredRows& set) {
  return cards_by_target(set, roc_card, histogram_card(set.scheme(), labelled_in(set, 0)) + confusion_card(set));
}

std::string scatter_charts(const ScoredRows& set) {
  const LabelTransform transform = set.scheme().transform;
  // In the labels' own unit, a few large ones would press the rest into a corner.
  const std::string lead =
      transform == LabelTransform::none
          ? ""
          : remark(fmt::format("These charts and their figures are on the training scale: {} of the labels.",
                               name_of(transform)));
  return lead + cards_by_target(set, [&](const std::string& name, const Labelled& column) {
           return scatter_card(name, column, std::min(set.width(), kMostTargets), transform);
         });
}

}  // namespace tightfit
