#include "metrics/blend.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace tightfit {
namespace {

double finite_log(double value) { return std::log(std::max(value, std::numeric_limits<double>::min())); }

int rank_of(const FoldStatus& fold) { return (fold.finished ? 2 : 0) + (fold.collapsed ? 0 : 1); }

}  // namespace

void Blend::add(Outputs logits, double weight) {
  weights_.push_back(weight);
  if (logits.file) return on_disk_.push_back(std::move(logits));
  if (weights_.size() == 1) {
    first_ = std::move(logits);
    return;
  }
  if (weights_.size() == 2) accumulate(std::exchange(first_.values, {}), weights_.front());
  accumulate(logits.values, weight);
}

void Blend::accumulate(std::span<const float> logits, double weight) {
  sums_.resize(logits.size());
  if (activation_ == OutputActivation::sigmoid) complements_.resize(logits.size());
  double normaliser = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    if (activation_ == OutputActivation::softmax && i % outputs_ == 0)
      normaliser = log_sum_exp(logits.subspan(i, outputs_));
    sums_[i] += weight * score_of(activation_, logits[i], normaliser);
    if (!complements_.empty()) complements_[i] += weight * sigmoid(-logits[i]);
  }
}

Outputs Blend::mean_on_disk() const {
  if (on_disk_.size() == 1) return on_disk_.front();
  Outputs mean = Outputs::on_disk();
  for (size_t row = 0; row < on_disk_.front().rows(); ++row) {
    Blend blend(activation_, outputs_);
    for (size_t number = 0; number < on_disk_.size(); ++number) {
      const Outputs& model = on_disk_[number];
      Outputs own;
      own.append(model.row(row));
      model.last_read = std::vector<float>();
      blend.add(std::move(own), weights_[number]);
    }
    mean.append(blend.take());
  }
  return mean;
}

Outputs Blend::take() {
  if (!on_disk_.empty()) return mean_on_disk();
  if (weights_.size() <= 1) return std::move(first_);
  const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  std::vector<float> logits(sums_.size());
  for (size_t i = 0; i < logits.size(); ++i) {
    const double mean = sums_[i] / total;
    if (!complements_.empty()) {
      logits[i] = static_cast<float>(finite_log(sums_[i]) - finite_log(complements_[i]));
    } else {
      logits[i] = static_cast<float>(activation_ == OutputActivation::identity ? mean : finite_log(mean));
    }
  }
  return {std::move(first_.starts), std::move(logits)};
}

std::vector<bool> worth_blending(std::span<const FoldStatus> folds) {
  int best = 0;
  for (const FoldStatus& fold : folds) best = std::max(best, rank_of(fold));
  std::vector<bool> chosen;
  for (const FoldStatus& fold : folds) chosen.push_back(rank_of(fold) == best);
  return chosen;
}

}  // namespace tightfit
