#include "metrics/blend.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "metrics/scores.h"

namespace tightfit {
namespace {

double finite_log(double value) { return std::log(std::max(value, std::numeric_limits<double>::min())); }

int rank_of(const Standing& fold) { return (fold.finished ? 2 : 0) + (fold.collapsed ? 0 : 1); }

}  // namespace

void Blend::add(std::vector<float> logits) {
  if (++models_ == 1) {
    first_ = std::move(logits);
    return;
  }
  if (models_ == 2) accumulate(std::exchange(first_, {}));
  accumulate(logits);
}

void Blend::accumulate(std::span<const float> logits) {
  sums_.resize(logits.size());
  if (task_ == Task::binary || task_ == Task::multilabel) complements_.resize(logits.size());
  double normaliser = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    if (task_ == Task::multiclass && i % outputs_ == 0) normaliser = log_sum_exp(logits.subspan(i, outputs_));
    sums_[i] += score_of(task_, logits[i], normaliser);
    if (!complements_.empty()) complements_[i] += sigmoid(-logits[i]);
  }
}

std::vector<float> Blend::take() {
  if (models_ <= 1) return std::move(first_);
  std::vector<float> logits(sums_.size());
  for (size_t i = 0; i < logits.size(); ++i) {
    const double mean = sums_[i] / static_cast<double>(models_);
    if (!complements_.empty()) {
      logits[i] = static_cast<float>(finite_log(sums_[i]) - finite_log(complements_[i]));
    } else {
      logits[i] = static_cast<float>(task_ == Task::regression ? mean : finite_log(mean));
    }
  }
  return logits;
}

std::vector<bool> worth_blending(std::span<const Standing> folds) {
  int best = 0;
  for (const Standing& fold : folds) best = std::max(best, rank_of(fold));
  std::vector<bool> chosen;
  for (const Standing& fold : folds) chosen.push_back(rank_of(fold) == best);
  return chosen;
}

}  // namespace tightfit
