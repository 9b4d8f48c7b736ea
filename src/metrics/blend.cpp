#include "metrics/blend.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace tightfit {
namespace {

double finite_log(double value) { return std::log(std::max(value, std::numeric_limits<double>::min())); }

int rank_of(const FoldStatus& fold) { return (fold.finished ? 2 : 0) + (fold.collapsed ? 0 : 1); }

}  // namespace

void Blend::add(Outputs logits) {
  if (logits.file) return on_disk_.push_back(std::move(logits));
  if (++models_ == 1) {
    first_ = std::move(logits);
    return;
  }
  if (models_ == 2) accumulate(std::exchange(first_.values, {}));
  accumulate(logits.values);
}

void Blend::accumulate(std::span<const float> logits) {
  sums_.resize(logits.size());
  if (activation_ == OutputActivation::sigmoid) complements_.resize(logits.size());
  double normaliser = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    if (activation_ == OutputActivation::softmax && i % outputs_ == 0)
      normaliser = log_sum_exp(logits.subspan(i, outputs_));
    sums_[i] += score_of(activation_, logits[i], normaliser);
    if (!complements_.empty()) complements_[i] += sigmoid(-logits[i]);
  }
}

Outputs Blend::mean_on_disk() const {
  if (on_disk_.size() == 1) return on_disk_.front();
  Outputs mean = Outputs::on_disk();
  for (size_t row = 0; row < on_disk_.front().rows(); ++row) {
    Blend blend(activation_, outputs_);
    for (const Outputs& model : on_disk_) {
      Outputs own;
      own.append(model.row(row));
      model.last_read = std::vector<float>();
      blend.add(std::move(own));
    }
    mean.append(blend.take());
  }
  return mean;
}

Outputs Blend::take() {
  if (!on_disk_.empty()) return mean_on_disk();
  if (models_ <= 1) return std::move(first_);
  std::vector<float> logits(sums_.size());
  for (size_t i = 0; i < logits.size(); ++i) {
    const double mean = sums_[i] / static_cast<double>(models_);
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
