#include "train/advice/diagnosis.h"

#include "train/settings/hyperparameters.h"

namespace tightfit {
namespace {

// These are losses, as shares of that of the best constant.
constexpr double kNothingLearnt = 0.95;
constexpr double kHalfLearnt = 0.5;
constexpr double kWellLearnt = 0.25;
// A model whose held-out loss is this far above its training loss gains nothing from fitting its rows better.
constexpr double kGap = 0.25;

constexpr int64_t kFewestRowsToJudge = 30;
// With more outputs, the baseline's sample may have too few rows of each to learn from.
constexpr size_t kMostOutputsOfASoundBaseline = 100;

bool shows_no_signal(const HeldOutEvidence& held_out, const Effort& effort) {
  const bool had_a_chance = effort.steps >= 1 || held_out.outputs <= kMostOutputsOfASoundBaseline;
  return had_a_chance && held_out.rows >= kFewestRowsToJudge && !held_out.model_has_signal &&
         !held_out.baseline_has_signal;
}

// The held-out loss of a good classifier rises too as it grows surer, so that alone is no fault.
bool has_overfitted(const Curves& curves, const HeldOutEvidence& held_out) {
  if (held_out.last_loss > held_out.constant_loss) return held_out.rows >= kFewestRowsToJudge;
  return curves.last.loss > 1.25 * curves.least.loss && held_out.score_has_fallen &&
         held_out.rows >= kRowsToCompareModels;
}

}  // namespace

Diagnosis diagnose(const Evidence& evidence) {
  const Effort& effort = evidence.effort;
  const double share = evidence.curves.share();
  const std::optional<HeldOutEvidence>& held_out = evidence.held_out;
  if (effort.is_slight() && (share > kHalfLearnt || evidence.has_collapsed)) return Diagnosis::undertrained;

  // The loss of rare classes is so noisy that it takes a second sign to show that nothing is learnt.
  const bool is_confirmed = held_out ? !held_out->model_has_signal : evidence.curves.has_stalled;
  const bool is_stuck = evidence.has_collapsed || (share > kNothingLearnt && is_confirmed);
  const bool has_unlearnt = share > kNothingLearnt && evidence.curves.least_share < kHalfLearnt;
  if (has_unlearnt || (is_stuck && effort.is_too_fast())) return Diagnosis::diverged;
  if (held_out && shows_no_signal(*held_out, effort)) return Diagnosis::no_signal;
  if (is_stuck) return evidence.is_fragile ? Diagnosis::diverged : Diagnosis::undertrained;
  if (!held_out) return Diagnosis::healthy;

  const double held_out_share = held_out->last_loss / held_out->constant_loss;
  if (share < held_out_share - kGap)
    return has_overfitted(evidence.curves, *held_out) ? Diagnosis::overfitted : Diagnosis::healthy;
  if (!held_out->is_behind_baseline || share < kWellLearnt) return Diagnosis::healthy;
  if (!effort.is_too_fast()) return Diagnosis::undertrained;
  return share > kHalfLearnt ? Diagnosis::diverged : Diagnosis::healthy;
}

}  // namespace tightfit
