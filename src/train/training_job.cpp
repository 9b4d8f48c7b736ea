#include "train/training_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/wording.h"
#include "train/host_needs.h"
#include "train/learner_setup.h"
#include "train/run_folder.h"
#include "train/training_defaults.h"
#include "train/workload_survey.h"

namespace tightfit {
namespace {

// With fewer tokens a step than this, an accelerator spends more time on moving weights than on using them.
constexpr double kWellFedTokens = 512;

std::optional<uint64_t> shuffle_seed(const Optimisation& options) {
  if (options.no_shuffle) return std::nullopt;
  return static_cast<uint64_t>(options.seed);
}

LearnerOptions with_rows(LearnerOptions options, TrainingJob& job, int threads) {
  options.vocabulary = job.data.train.tokens.ids_used_by(job.data.split.train);
  options.workload = workload_of(job.data, job.order, job.schedule.total_steps);
  options.host = needs_of_training(job.data, options.workload, job.tokenizer_folder, threads);
  return options;
}

double tokens_per_row(const TokenStore& tokens) {
  return static_cast<double>(tokens.tokens()) / static_cast<double>(tokens.rows());
}

void report_header(const TrainingJob& job, Observer& observer) {
  const TrainingData& data = job.data;
  std::string rows = with_commas(std::ssize(data.split.train)) + " training";
  if (!data.split.valid.empty()) rows += fmt::format(", {} validation", with_commas(std::ssize(data.split.valid)));
  if (data.test) rows += fmt::format(", {} test", with_commas(static_cast<int64_t>(data.test->tokens.rows())));
  observer.fact("rows", rows);

  const TokenStore& tokens = data.train.tokens;
  observer.fact("tokens",
                fmt::format("{}, {:.0f} a row; {} cut to {}", with_commas(tokens.tokens()), tokens_per_row(tokens),
                            counted(tokens.truncated_rows(), "row"), job.options.tokenizing.max_length.value_or(0)));
  const RateSchedule& schedule = job.schedule;
  observer.fact("steps",
                fmt::format("{} of {}; learning rate {} after {} of warm-up", with_commas(schedule.total_steps),
                            counted(job.options.optimisation.batch_size, "row"), schedule.peak,
                            with_commas(schedule.warmup_steps)));
  if (schedule.warmup_steps >= schedule.total_steps) {
    observer.note("The run ends within its warm-up, whose first step has a rate of 0. Pass --warmup 0 for none.");
  }
}

// Adam's rate goes with the square root of the batch size.
void suggest_a_larger_batch(const TrainingJob& job, int64_t devices, Observer& observer) {
  const int64_t batch_size = job.options.optimisation.batch_size;
  const double tokens =
      static_cast<double>(batch_size) * tokens_per_row(job.data.train.tokens) / static_cast<double>(devices);
  if (devices == 1 || tokens >= kWellFedTokens) return;
  const auto factor = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::ceil(kWellFedTokens / tokens))));
  if (batch_size * factor > std::ssize(job.data.split.train)) return;
  observer.note(
      fmt::format("Each device gets only about {:.0f} tokens a step. --batch-size {} --lr {:.2g} would keep them busy, "
                  "in fewer steps.",
                  tokens, batch_size * factor, job.schedule.peak * std::sqrt(static_cast<double>(factor))));
}

}  // namespace

TrainingJob::TrainingJob(const TrainOptions& given, const Compute& compute, Observer& observer)
    : model(model_folder_in(given.model), given.base_model),
      tokenizer_folder(given.tokenizing.tokenizer.empty() ? model.tokenizer()
                                                          : model_folder_in(given.tokenizing.tokenizer)),
      options(with_defaults(given, model, compute)),
      data(read_training_data(options, tokenizer_folder, model, observer)),
      order(data.split.train, options.optimisation.batch_size, shuffle_seed(options.optimisation)),
      schedule(schedule_of(options.optimisation, order.steps_per_epoch())),
      learner(with_rows(learner_options(options, model, data.labels(), compute), *this, compute.threads)) {
  options.task = name_of(data.labels().task);
  options.columns.label = data.labels().columns;
  if (data.special_ids) options.tokenizing.pad_id = data.special_ids->pad;
  if (data.labels().task == Task::binary) options.positive = data.labels().classes[1];
  report_header(*this, observer);
  suggest_a_larger_batch(*this, compute.backend->traits().devices, observer);
  if (compute.backend->traits().compiles) observer.fact("compiling", "what the cache lacks; that can take minutes");
}

}  // namespace tightfit
