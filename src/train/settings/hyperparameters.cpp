#include "train/settings/hyperparameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "data/cells/label_cells.h"
#include "metrics/scores.h"

namespace tightfit {
namespace {

constexpr int64_t kDeep = 12;

// Returns AdamW's rate for training the whole of each layer that is not frozen.
double full_rate_of(const TrainOptions& options, const JobShape& job) {
  // Adam moves every weight by about the rate, so a layer's output changes in proportion to its width, and the layers'
  // changes add up. In a pre-norm model the residual stream grows with the depth, and dilutes further layers.
  const int64_t trained = std::max<int64_t>(2, job.model.layers() - options.freeze.value_or(0));
  const int64_t depth = job.model.is_pre_norm() ? std::min(trained, kDeep) : trained;
  double rate = std::min(2e-3, 0.3 / static_cast<double>(job.model.width() * depth));
  // Random weights collapse easily on one label a row. Under pre-training, every masked token teaches them.
  if (options.random_init) rate = options.pretraining.enabled ? std::max(rate, 1e-4) : rate / 2;
  // A model that knows the task has the most to forget.
  if (job.has_learnt_the_task) rate /= 2;
  // A step's noise falls with the square root of its rows, but the curvature of the loss soon sets a limit.
  return rate * std::clamp(std::sqrt(static_cast<double>(options.optimisation.batch_size) / 16), 0.5, 2.0);
}

double body_rate_of(const TrainOptions& options, double full_rate) {
  // LAMB's rate is a share of the weights' size, which is about a twentieth.
  if (options.optimisation.optimizer == "lamb") return 20 * full_rate;
  // An adapter's change is a product of two small factors, and it can do little harm to the model.
  return options.lora ? std::max(2e-4, 5 * full_rate) : full_rate;
}

// A new head needs a number of steps, not of epochs, and more of them for more outputs. Further steps make a classifier
// too sure of its mistakes, which is no risk for a regression.
double epochs_of(size_t outputs, bool is_regression, double steps_per_epoch) {
  const double steps = std::min(1000.0, (is_regression ? 120 : 80) + 3 * static_cast<double>(outputs));
  return std::clamp(std::ceil(steps / steps_per_epoch), 3.0, 20.0);
}

}  // namespace

double to_two_digits(double value) { return parse_number(fmt::format("{:.1e}", value)).value(); }

Hyperparameters advised_hyperparameters(const TrainOptions& options, const JobShape& job) {
  const Optimisation& given = options.optimisation;
  const double full_rate = full_rate_of(options, job);
  Hyperparameters advised = {.lr = to_two_digits(body_rate_of(options, full_rate))};
  // A deep post-norm encoder collapses if it meets its peak rate while the gradients are still noise.
  if (!job.model.is_pre_norm() && job.model.layers() > kDeep) advised.warmup = 0.2;
  if (options.pretraining.enabled) return advised;

  // Choosing among evaluations on a few rows picks noise, and the last weights have had the whole decay of the rate.
  // Whoever sets how to choose, however, wants a choice.
  const Choosing& choosing = options.choosing;
  const bool has_own_metric = !choosing.metric.empty() && std::ranges::count(options.earlier_defaults, "metric") == 0;
  const bool chooses = choosing.patience || choosing.eval_every || has_own_metric;
  if (job.held_out_rows < kRowsToCompareModels && !chooses) advised.keep = "last";

  // A model that has learnt with dropout predicts on another scale without it. That moves no class, but every amount.
  const bool is_regression = job.task.is_regression();
  if (is_regression && !options.random_init) advised.dropout = 0;
  if (job.has_learnt_the_task) return advised;

  const auto epoch = static_cast<double>(divide_up(job.training_examples, given.batch_size));
  advised.epochs = epochs_of(job.task.width(), is_regression, epoch);
  const double steps =
      given.max_steps ? static_cast<double>(*given.max_steps) : epoch * given.epochs.value_or(advised.epochs);
  const bool uses_lamb = given.optimizer == "lamb";
  // A new classifier has to grow large logits within the run, so the shorter that is, the faster its head must move.
  // A regression's outputs stay near 1, and a fast head there fits noise before the body has learnt.
  const double boost = is_regression || options.random_init ? 2 : std::clamp(8000 / steps, 2.0, 20.0);
  // At one over the width, a single step can move a logit by about 1.
  const double head_rate = std::min(boost * full_rate, 1 / static_cast<double>(job.model.width()));
  advised.head_lr = to_two_digits(uses_lamb ? 2 * advised.lr : std::max(advised.lr, head_rate));

  // Words give the output layer its start.
  if (!options.label_words.empty()) return advised;
  // With the prior as the bias, the first steps need not bend the body to learn which classes are common. Zero weights
  // spare a regression the noise of a random direction too. But they first learn only what all rows share, which may
  // collapse a deep or a new body, and LAMB hardly moves them.
  const bool is_sturdy = !options.random_init && job.model.layers() < kDeep && !uses_lamb;
  advised.head_start = is_regression && is_sturdy ? "constant" : "prior";
  return advised;
}

}  // namespace tightfit
