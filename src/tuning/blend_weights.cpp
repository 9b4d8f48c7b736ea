#include "tuning/blend_weights.h"

#include <algorithm>
#include <cmath>

#include <numeric>
#include "base/stop.h"
#include "metrics/blend.h"
#include "metrics/metrics.h"
#include "tuning/decision_tuning.h"
#include "tuning/parts.h"

namespace tightfit {
namespace {

// A few weights are known well enough from this many rows, or with many outputs from so many numbers.
constexpr size_t kMostFittedRows = 40'000;
constexpr size_t kMostFittedValues = 250'000;
constexpr size_t kLeastFittedRows = 3'000;
constexpr int kScannedShares = 8;
constexpr double kFinestMove = 1.0 / 1024;

// Scores a sample of the rows under any weights.
class BlendScorer {
 public:
  BlendScorer(const BlendedRows& all, const std::string& metric, std::optional<uint8_t> left_out)
      : all_(&all), metric_(metric) {
    const size_t most = std::clamp(kMostFittedValues / all.task.width(), kLeastFittedRows, kMostFittedRows);
    const double share = static_cast<double>(most) / static_cast<double>(all.keys.size());
    const std::vector<uint32_t> places = places_where(all.set, all.keys, [&](uint64_t key) {
      return part_of(key) != left_out && static_cast<double>(key >> 11U) * 0x1p-53 < share;
    });
    for (const uint32_t place : places) rows_.push_back(all.set.rows[place]);
    mean_ = {RowStarts(rows_.size(), all.task.width())};
    const OutputActivation activation = all.task.activation();
    for (const Outputs& logits : all.logits) {
      std::vector<double>& own = scores_.emplace_back();
      own.reserve(mean_.values.size());
      for (const uint32_t place : places) {
        const double normaliser = activation == OutputActivation::softmax ? log_sum_exp(logits.row(place)) : 0;
        for (const float logit : logits.row(place)) own.push_back(score_of(activation, logit, normaliser));
      }
    }
    tunes_ = !rows_.empty() && can_tune({all.set.targets, rows_, mean_}, metric);
  }

  // Higher is better. It is NaN if the rows leave the metric undefined.
  double merit_of(std::span<const double> weights) {
    obey_stop_request("fitting the blend");
    if (rows_.empty()) return NAN;
    const OutputActivation activation = all_->task.activation();
    for (size_t i = 0; i < mean_.values.size(); ++i) {
      double sum = 0;
      for (size_t run = 0; run < weights.size(); ++run) sum += weights[run] * scores_[run][i];
      if (activation != OutputActivation::identity) sum = std::clamp(sum, 1e-300, 1 - 1e-16);
      mean_.values[i] =
          static_cast<float>(activation == OutputActivation::identity
                                 ? sum
                                 : std::log(activation == OutputActivation::softmax ? sum : sum / (1 - sum)));
    }
    const ScoredRows set = {all_->set.targets, rows_, mean_};
    const double score = tunes_ ? score_of_decisions(all_->task, set, fit_decisions(set, metric_), metric_)
                                : all_->task.score(set, metric_);
    return higher_is_better(metric_) ? score : -score;
  }

 private:
  const BlendedRows* all_;
  std::string metric_;
  std::vector<uint32_t> rows_;
  std::vector<std::vector<double>> scores_;
  Outputs mean_;
  bool tunes_ = false;
};

// Gives one run this share, and keeps the proportions of the others.
std::vector<double> with_share(std::vector<double> weights, size_t run, double share) {
  weights[run] = 0;
  const double others = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights)
    weight = (1 - share) * (others > 0 ? weight / others : 1 / static_cast<double>(weights.size() - 1));
  weights[run] = share;
  return weights;
}

// Most metrics have no gradient, so this is a pattern search. It starts from equal weights, and moves only for a gain.
std::vector<double> best_weights(const BlendedRows& rows, const std::string& metric, std::optional<uint8_t> left_out) {
  std::vector<double> best(rows.logits.size(), 1 / static_cast<double>(rows.logits.size()));
  if (rows.has_equal_weights || best.size() == 1) return best;
  BlendScorer scorer(rows, metric, left_out);
  double most = scorer.merit_of(best);
  const auto gains_by = [&](size_t run, double share) {
    if (share == best[run]) return false;
    std::vector<double> weights = with_share(best, run, share);
    const double merit = scorer.merit_of(weights);
    if (std::isnan(merit) || merit <= most) return false;
    most = merit;
    best = std::move(weights);
    return true;
  };
  // One run's share settles that of a second.
  const size_t runs = best.size() == 2 ? 1 : best.size();
  for (size_t run = 0; run < runs; ++run) {
    for (int step = 0; step <= kScannedShares; ++step) gains_by(run, static_cast<double>(step) / kScannedShares);
  }
  for (double move = 1.0 / (2 * kScannedShares); move >= kFinestMove;) {
    bool has_moved = false;
    for (size_t run = 0; run < runs; ++run)
      has_moved |= gains_by(run, std::min(1.0, best[run] + move)) || gains_by(run, std::max(0.0, best[run] - move));
    if (!has_moved) move /= 2;
  }
  return best;
}

}  // namespace

FittedBlend fit_blend(const BlendedRows& rows, const std::string& metric) {
  FittedBlend blend = {best_weights(rows, metric, std::nullopt), {rows.logits.front().starts}};
  std::vector<std::vector<double>> without(kParts);
  for (uint8_t part = 0; part < kParts; ++part) {
    without[part] = best_weights(rows, metric, part);
    const Outputs mean = weighted_mean(rows.task, rows.logits, without[part]);
    for (size_t row = 0; row < rows.keys.size(); ++row) {
      if (part_of(rows.keys[row]) == part)
        std::ranges::copy(mean.row(row), blend.honest_logits.of_rows(row, row + 1).begin());
    }
  }
  const auto logits_without = [&](std::optional<uint8_t> part) {
    return weighted_mean(rows.task, rows.logits, part ? without[*part] : blend.weights);
  };
  blend.decisions = tune_decisions(rows.task, {rows.set.targets, rows.set.rows, blend.honest_logits}, rows.keys, metric,
                                   logits_without);
  return blend;
}

Outputs weighted_mean(const Task& task, std::span<const Outputs> logits, std::span<const double> weights) {
  Blend blend(task.activation(), task.width());
  for (size_t run = 0; run < logits.size(); ++run) {
    if (weights[run] > 0) blend.add(logits[run], weights[run]);
  }
  return blend.take();
}

}  // namespace tightfit
