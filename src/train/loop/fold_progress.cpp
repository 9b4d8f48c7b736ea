#include "train/loop/fold_progress.h"

#include <algorithm>
#include <cmath>

#include "metrics/metrics.h"
#include "run_folder/summary.h"

namespace tightfit {
namespace {

constexpr int64_t kLeastWatchedSteps = 20;
constexpr int64_t kMostWatchedSteps = 500;
// A model that can learn has begun to after so many steps at the peak learning rate, or after half of a shorter run.
constexpr double kStepsToLearn = 100;
constexpr int64_t kFewestStepsToJudge = 40;
constexpr double kNoBetter = 0.98;
// This is in standard errors. With rare classes, a model that has learnt is often no better for many steps by chance.
constexpr double kDoubt = 3;

}  // namespace

bool BestSoFar::consider(int64_t after_step, const Metrics& metrics, const std::string& metric) {
  const auto found = metrics.find(metric);
  if (found == metrics.end()) {
    evaluations_since_gain += step > 0 ? 1 : 0;
    return false;
  }
  const double value = found->second;
  const bool gains = step == 0 || (higher_is_better(metric) ? value > score : value < score);
  evaluations_since_gain = gains ? 0 : evaluations_since_gain + 1;
  if (!gains && (value != score || metrics.at("loss") >= loss)) return false;
  step = after_step;
  score = value;
  loss = metrics.at("loss");
  return true;
}

bool PriorWatch::add(int64_t step, double step_loss, double step_prior_loss, const RateSchedule& schedule) {
  const auto window = static_cast<double>(std::min(step, std::clamp(step / 2, kLeastWatchedSteps, kMostWatchedSteps)));
  loss += (step_loss - loss) / window;
  prior_loss += (step_prior_loss - prior_loss) / window;
  const double surprise = (step_prior_loss - step_loss) - (prior_loss - loss);
  gain_variance += (surprise * surprise - gain_variance) / window;
  full_rate_steps += schedule.factor(step - 1);
  const bool had_time =
      full_rate_steps >= kStepsToLearn || (2 * step >= schedule.total_steps && step >= kFewestStepsToJudge);
  const double least_loss = loss - kDoubt * std::sqrt(gain_variance / window);
  if (has_warned || !had_time || prior_loss <= 0 || least_loss < kNoBetter * prior_loss) return false;
  has_warned = true;
  return true;
}

Json progress_json(const FoldProgress& progress) {
  const BestSoFar& best = progress.best;
  const PriorWatch& prior = progress.prior;
  return Json::Object{{"totals", fold_json(progress.totals)},
                      {"evaluated_step", progress.evaluated_step},
                      {"skipped_in_a_row", progress.skipped_in_a_row},
                      {"log_lines", progress.log_lines},
                      {"recent_loss", progress.recent_loss},
                      {"curves", curves_json(progress.curves)},
                      {"best", Json::Object{{"step", best.step},
                                            {"score", best.score},
                                            {"loss", best.loss},
                                            {"evaluations_since_gain", best.evaluations_since_gain}}},
                      {"prior", Json::Object{{"loss", prior.loss},
                                             {"prior_loss", prior.prior_loss},
                                             {"gain_variance", prior.gain_variance},
                                             {"full_rate_steps", prior.full_rate_steps},
                                             {"has_warned", prior.has_warned}}}};
}

FoldProgress read_progress(const JsonFields& fields) {
  const JsonFields best = fields.object("best");
  const JsonFields prior = fields.object("prior");
  return {.totals = read_fold_result(fields.object("totals")),
          .evaluated_step = fields.integer("evaluated_step", 0),
          .skipped_in_a_row = fields.integer("skipped_in_a_row", 0),
          .log_lines = fields.integer("log_lines", 0),
          .recent_loss = fields.number("recent_loss", 0),
          .best = {best.integer("step", 0), best.number("score", 0), best.number("loss", 0),
                   best.integer("evaluations_since_gain", 0)},
          .prior = {prior.number("loss", 0), prior.number("prior_loss", 0), prior.number("gain_variance", 0),
                    prior.number("full_rate_steps", 0), prior.flag("has_warned", false)},
          .curves = read_curves(fields.object("curves"))};
}

}  // namespace tightfit
