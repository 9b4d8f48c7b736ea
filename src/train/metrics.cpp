#include "train/metrics.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "train/scores.h"
#include "train/statistics.h"

namespace tightfit {
namespace {

// A set's targets beside its logits.
struct ScoredRows {
  const Targets& targets;
  std::span<const uint32_t> rows;
  std::span<const float> logits;

  size_t width() const { return targets.outputs(); }
  double height() const { return static_cast<double>(rows.size()); }
  double target(size_t row, size_t output) const { return targets.at(rows[row], output); }
  double logit(size_t row, size_t output) const { return logits[row * width() + output]; }

  // The mean over the outputs for which `statistic(truth column, score column)` is defined.
  template <class Statistic, class Truth, class Score>
  double mean_over_outputs(Statistic statistic, Truth truth, Score score) const {
    std::vector<double> truths(rows.size());
    std::vector<double> scores(rows.size());
    double sum = 0;
    double defined = 0;
    for (size_t output = 0; output < width(); ++output) {
      for (size_t row = 0; row < rows.size(); ++row) {
        truths[row] = truth(row, output);
        scores[row] = score(row, output);
      }
      if (const double value = statistic(truths, scores); !std::isnan(value)) {
        sum += value;
        ++defined;
      }
    }
    return defined > 0 ? sum / defined : std::nan("");
  }
  template <class Statistic>
  double mean_over_outputs(Statistic statistic) const {
    return mean_over_outputs(
        statistic, [this](size_t row, size_t output) { return target(row, output); },
        [this](size_t row, size_t output) { return logit(row, output); });
  }
};

// One class against the rest.
struct Confusion {
  double hits = 0;
  double errors = 0;  // false positives and false negatives

  void add(bool actual, bool predicted) {
    hits += actual && predicted ? 1 : 0;
    errors += actual != predicted ? 1 : 0;
  }
  double f1() const { return hits == 0 ? 0 : 2 * hits / (2 * hits + errors); }
};

void add_f1_averages(std::span<const Confusion> classes, Metrics& metrics) {
  Confusion pooled;
  double sum = 0;
  for (const Confusion& one : classes) {
    pooled = {pooled.hits + one.hits, pooled.errors + one.errors};
    sum += one.f1();
  }
  metrics["f1_macro"] = sum / static_cast<double>(classes.size());
  metrics["f1_micro"] = pooled.f1();
}

// Binary and multilabel.
Metrics yes_or_no_metrics(const ScoredRows& set) {
  std::vector<Confusion> labels(set.width());
  double loss = 0;
  double right_rows = 0;
  for (size_t row = 0; row < set.rows.size(); ++row) {
    bool right = true;
    for (size_t output = 0; output < set.width(); ++output) {
      const double target = set.target(row, output);
      const double logit = set.logit(row, output);
      loss += std::max(logit, 0.0) - logit * target + std::log1p(std::exp(-std::abs(logit)));
      labels[output].add(target >= 0.5, logit >= 0);
      right &= (target >= 0.5) == (logit >= 0);
    }
    right_rows += right ? 1 : 0;
  }
  Metrics metrics = {{"loss", loss / static_cast<double>(set.logits.size())},
                     {"accuracy", right_rows / set.height()},
                     {"auc", set.mean_over_outputs(area_under_roc)}};
  if (set.width() == 1) {
    metrics["f1"] = labels[0].f1();
  } else {
    add_f1_averages(labels, metrics);
  }
  return metrics;
}

Metrics multiclass_metrics(const ScoredRows& set) {
  std::vector<Confusion> classes(set.width());
  std::vector<double> normalisers(set.rows.size());
  std::vector<uint32_t> actual(set.rows.size());
  double loss = 0;
  double right_rows = 0;
  for (size_t row = 0; row < set.rows.size(); ++row) {
    const auto logits = set.logits.subspan(row * set.width(), set.width());
    const auto predicted = static_cast<size_t>(std::ranges::max_element(logits) - logits.begin());
    actual[row] = static_cast<uint32_t>(set.targets.largest(set.rows[row]));
    normalisers[row] = log_sum_exp(logits);
    for (size_t output = 0; output < set.width(); ++output) {
      loss += set.target(row, output) * (normalisers[row] - logits[output]);
      classes[output].add(output == actual[row], output == predicted);
    }
    right_rows += predicted == actual[row] ? 1 : 0;
  }
  const auto is_actual = [&](size_t row, size_t output) { return output == actual[row] ? 1.0 : 0.0; };
  const auto log_probability = [&](size_t row, size_t output) { return set.logit(row, output) - normalisers[row]; };
  Metrics metrics = {{"loss", loss / set.height()},
                     {"accuracy", right_rows / set.height()},
                     {"auc", set.mean_over_outputs(area_under_roc, is_actual, log_probability)}};
  if (set.width() == 2) metrics["f1"] = classes[1].f1();
  // As in scikit-learn, a class that is neither present nor predicted does not count.
  std::erase_if(classes, [](const Confusion& one) { return one.hits + one.errors == 0; });
  add_f1_averages(classes, metrics);
  return metrics;
}

Metrics regression_metrics(const ScoredRows& set) {
  double squared = 0;
  double absolute = 0;
  for (size_t row = 0; row < set.rows.size(); ++row) {
    for (size_t output = 0; output < set.width(); ++output) {
      const double error = set.logit(row, output) - set.target(row, output);
      squared += error * error;
      absolute += std::abs(error);
    }
  }
  const auto cells = static_cast<double>(set.logits.size());
  return {{"loss", squared / cells},
          {"mse", squared / cells},
          {"rmse", std::sqrt(squared / cells)},
          {"mae", absolute / cells},
          {"r2", set.mean_over_outputs(r_squared)},
          {"pearson", set.mean_over_outputs(pearson)},
          {"spearman", set.mean_over_outputs(spearman)}};
}

Metrics metrics_of_task(const ScoredRows& set) {
  const Task task = set.targets.scheme().task;
  if (task == Task::regression) return regression_metrics(set);
  return task == Task::multiclass ? multiclass_metrics(set) : yes_or_no_metrics(set);
}

}  // namespace

Metrics compute_metrics(const Targets& targets, std::span<const uint32_t> rows, std::span<const float> logits) {
  Metrics metrics = metrics_of_task({targets, rows, logits});
  std::erase_if(metrics, [](const auto& metric) { return std::isnan(metric.second); });
  return metrics;
}

MetricsByValue compute_metrics_by(const Dataset& /*data*/, std::string_view /*by*/, std::span<const uint32_t> /*rows*/,
                                  std::span<const float> /*logits*/) {
  return {};
}

std::string resolve_metric(const std::string& name, const LabelScheme& labels) {
  if (!name.empty()) return name;
  return labels.task == Task::regression ? "mse" : labels.task == Task::multiclass ? "accuracy" : "auc";
}

bool higher_is_better(std::string_view metric) {
  return metric != "loss" && metric != "mse" && metric != "rmse" && metric != "mcrmse" && metric != "mae";
}

}  // namespace tightfit
