#include "metrics/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/sizes.h"
#include "data/cells/label_cells.h"
#include "data/labels/categories.h"
#include "data/labels/targets.h"
#include "data/splits/split.h"
#include "metrics/confusion_counts.h"
#include "metrics/scores.h"
#include "metrics/statistics.h"

namespace tightfit {
namespace {

// Under a label transform, these metrics are reported on both scales.
constexpr auto kMetricsOfBothScales = std::to_array<const char*>({"mse", "r2", "pearson", "spearman"});

void add_f1_averages(std::span<const Confusion> classes, Metrics& metrics) {
  Confusion pooled;
  double sum = 0;
  for (const Confusion& one : classes) {
    pooled = pooled.plus(one);
    sum += one.f1();
  }
  metrics["f1_macro"] = sum / static_cast<double>(classes.size());
  metrics["f1_micro"] = pooled.f1();
}

// Orders the classes by value if all are numbers, else by logit. A Transformers classifier may list them in any order.
std::vector<double> places_in_order(std::span<const std::string> classes) {
  std::vector<uint32_t> order = all_rows(classes.size());
  if (std::ranges::all_of(classes, [](const std::string& name) { return parse_number(name).has_value(); }))
    std::ranges::stable_sort(order, {}, [&](uint32_t index) { return parse_number(classes[index]).value_or(0); });
  std::vector<double> places(order.size());
  for (size_t place = 0; place < order.size(); ++place) places[order[place]] = static_cast<double>(place);
  return places;
}

struct Ranking {
  double auc;
  double average_precision;
};

// Computes one-vs-rest AUC and average precision, averaged over the classes that have rows. Each row is ranked among
// the few scores of a class's own rows, which with many classes is far quicker than sorting all the rows for each.
Ranking rank_each_class(const ScoredRows& set, std::span<const uint32_t> actual, std::span<const double> normalisers) {
  std::vector<RankCounter> counters(set.width());
  const auto score = [&](size_t row, size_t output) { return set.logit(row, output) - normalisers[row]; };
  for (size_t row = 0; row < set.height(); ++row) counters[actual[row]].add_positive(score(row, actual[row]));
  std::vector<uint32_t> present = all_rows(set.width());
  std::erase_if(present, [&](uint32_t output) { return !counters[output].has_positives(); });
  for (const uint32_t output : present) counters[output].sort_positives();
  for (size_t row = 0; row < set.height(); ++row) {
    for (const uint32_t output : present) {
      if (output != actual[row]) counters[output].add_negative(score(row, output));
    }
  }
  Ranking sums{};
  for (const uint32_t output : present)
    sums = {sums.auc + counters[output].area_under_roc(),
            sums.average_precision + counters[output].average_precision()};
  return {sums.auc / static_cast<double>(present.size()), sums.average_precision / static_cast<double>(present.size())};
}

double kappa_of_classes(const ScoredRows& set) {
  const std::vector<double> places = places_in_order(set.targets.scheme().classes);
  std::vector<double> actual(set.height());
  std::vector<double> predicted(set.height());
  for (size_t row = 0; row < set.height(); ++row) {
    actual[row] = places[set.true_class(row)];
    predicted[row] = places[set.predicted_class(row)];
  }
  return quadratic_kappa(actual, predicted);
}

template <class Truth, class Score>
Metrics metrics_on_one_scale(const ScoredRows& set, Truth truth, Score score) {
  double squared = 0;
  double absolute = 0;
  double cells = 0;
  for (size_t row = 0; row < set.height(); ++row) {
    for (size_t output = set.first_output(); output < set.end_output(); ++output) {
      const double known = truth(row, output);
      if (std::isnan(known)) continue;
      const double error = score(row, output) - known;
      squared += error * error;
      absolute += std::abs(error);
      ++cells;
    }
  }
  if (cells == 0) return {};
  return {{"loss", squared / cells},
          {"mse", squared / cells},
          {"rmse", std::sqrt(squared / cells)},
          {"mcrmse", set.mean_over_outputs(root_mean_squared_error, truth, score)},
          {"mae", absolute / cells},
          {"r2", set.mean_over_outputs(r_squared, truth, score)},
          {"pearson", set.mean_over_outputs(pearson, truth, score)},
          {"spearman", set.wants("spearman") ? set.mean_over_outputs(spearman, truth, score) : NAN}};
}

}  // namespace

Metrics yes_or_no_metrics(const ScoredRows& set) {
  std::vector<Confusion> labels(set.width());
  double loss = 0;
  double cells = 0;
  double labelled_rows = 0;
  const bool wants_loss = set.wants("loss");
  double right_rows = 0;
  for (size_t row = 0; row < set.height(); ++row) {
    const double earlier_cells = cells;
    bool right = true;
    for (size_t output = 0; output < set.width(); ++output) {
      const double target = set.target(row, output);
      if (std::isnan(target)) continue;
      const double logit = set.logit(row, output);
      ++cells;
      loss += wants_loss ? yes_or_no_loss(logit, target) : NAN;
      labels[output].add(target >= kLeastPositive, logit >= 0);
      right &= (target >= kLeastPositive) == (logit >= 0);
    }
    if (cells == earlier_cells) continue;
    ++labelled_rows;
    right_rows += right ? 1 : 0;
  }
  if (cells == 0) return {};
  std::erase_if(labels, [](const Confusion& one) { return one.rows == 0; });
  double correlations = 0;
  for (const Confusion& one : labels) correlations += matthews_correlation(std::array{one, one.of_the_rest()});
  Metrics metrics = {
      {"loss", loss / cells},
      {"accuracy", right_rows / labelled_rows},
      {"auc", set.wants("auc") ? set.mean_over_outputs(area_under_roc) : NAN},
      {"average_precision", set.wants("average_precision") ? set.mean_over_outputs(average_precision) : NAN},
      {"mcc", correlations / static_cast<double>(labels.size())}};
  if (set.width() > 1) {
    add_f1_averages(labels, metrics);
    return metrics;
  }
  metrics["f1"] = labels[0].f1();
  if (!set.wants("qwk")) return metrics;
  metrics["qwk"] = set.mean_over_outputs(
      quadratic_kappa, [&](size_t row, size_t output) { return set.target(row, output) >= kLeastPositive ? 1.0 : 0.0; },
      [&](size_t row, size_t output) { return set.logit(row, output) >= 0 ? 1.0 : 0.0; });
  return metrics;
}

Metrics multiclass_metrics(const ScoredRows& all) {
  std::vector<uint32_t> labelled;
  for (size_t row = 0; row < all.height(); ++row) {
    if (all.targets.has_a_label(all.rows[all.place(row)])) labelled.push_back(static_cast<uint32_t>(all.place(row)));
  }
  if (labelled.empty()) return {};
  const ScoredRows set = {all.targets, all.rows, all.outputs, labelled};
  std::vector<Confusion> classes(set.width());
  const bool ranks = all.wants("auc") || all.wants("average_precision");
  std::vector<double> normalisers(set.height());
  std::vector<uint32_t> actual(set.height());
  double loss = 0;
  double right_rows = 0;
  for (size_t row = 0; row < set.height(); ++row) {
    const std::span<const float> logits = set.logits(row);
    const size_t predicted = set.predicted_class(row);
    actual[row] = static_cast<uint32_t>(set.true_class(row));
    normalisers[row] = ranks || all.wants("loss") ? log_sum_exp(logits) : NAN;
    if (set.targets.holds_class_numbers()) loss += normalisers[row] - logits[actual[row]];
    for (size_t output = 0; !set.targets.holds_class_numbers() && output < set.width(); ++output)
      loss += set.target(row, output) * (normalisers[row] - logits[output]);
    ++classes[actual[row]].actual;
    ++classes[predicted].predicted;
    classes[predicted].hits += predicted == actual[row] ? 1 : 0;
    right_rows += predicted == actual[row] ? 1 : 0;
  }
  const auto height = static_cast<double>(set.height());
  for (Confusion& one : classes) one.rows = height;
  const Ranking ranking = ranks ? rank_each_class(set, actual, normalisers) : Ranking{NAN, NAN};
  Metrics metrics = {{"loss", loss / height},
                     {"accuracy", right_rows / height},
                     {"auc", ranking.auc},
                     {"average_precision", ranking.average_precision},
                     {"mcc", matthews_correlation(classes)},
                     {"qwk", all.wants("qwk") ? kappa_of_classes(set) : NAN}};
  if (set.width() == 2) metrics["f1"] = classes[1].f1();
  // As in scikit-learn, a class that is neither present nor predicted does not count.
  std::erase_if(classes, [](const Confusion& one) { return one.actual + one.predicted == 0; });
  add_f1_averages(classes, metrics);
  return metrics;
}

Metrics regression_metrics(const ScoredRows& set) {
  const auto label = [&](size_t row, size_t output) { return set.label(row, output); };
  Metrics metrics = metrics_on_one_scale(set, label, [&](size_t row, size_t output) { return set.value(row, output); });
  if (metrics.empty()) return {};
  if (set.targets.scheme().transform != LabelTransform::none) {
    const Metrics trained = metrics_on_one_scale(
        set, [&](size_t row, size_t output) { return set.target(row, output); },
        [&](size_t row, size_t output) { return set.logit(row, output); });
    metrics["loss"] = trained.at("loss");
    for (const char* name : kMetricsOfBothScales) metrics[std::string(kTransformed) + name] = trained.at(name);
  }
  if (!set.targets.are_whole_numbers() || !set.wants("qwk")) return metrics;
  metrics["qwk"] = set.mean_over_outputs(quadratic_kappa, label, [&](size_t row, size_t output) {
    const Targets::Column& labels = set.targets.column(output);
    return std::clamp<double>(std::nearbyint(set.value(row, output)), labels.lowest, labels.highest);
  });
  return metrics;
}

std::vector<std::string> main_regression_metrics(LabelTransform transform) {
  std::vector<std::string> names;
  for (const char* name : kMetricsOfBothScales) {
    if (transform != LabelTransform::none) names.push_back(std::string(kTransformed) + name);
  }
  names.insert(names.end(), kMetricsOfBothScales.begin(), kMetricsOfBothScales.end());
  return names;
}

bool higher_is_better(std::string_view metric) {
  if (metric.starts_with(kTransformed)) metric.remove_prefix(kTransformed.size());
  return metric != "loss" && metric != "mse" && metric != "rmse" && metric != "mcrmse" && metric != "mae";
}

size_t scoring_bytes(size_t rows, size_t outputs) {
  // Scores, truths and ranks are held in double precision, for one output at a time.
  constexpr size_t kMetricBytesPerRow = 56;
  return rows * (outputs * sizeof(float) + kMetricBytesPerRow);
}

size_t bytes_of_metrics_by(const StringList& cells) {
  constexpr size_t kCopiesOfValue = 8;
  return kGrowthFactor * cells.size() * sizeof(uint32_t) +
         std::min(cells.size(), Categories::kMostValues) * kBytesOfMetrics +
         kCopiesOfValue * std::min(cells.bytes(), Categories::kMostBytes);
}

}  // namespace tightfit
