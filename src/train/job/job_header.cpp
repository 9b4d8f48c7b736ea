#include "train/job/job_header.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "base/wording.h"
#include "data/tokens/reading_report.h"
#include "data/tokens/token_store.h"
#include "optim/optimizer.h"
#include "optim/rate_schedule.h"

namespace tightfit {
namespace {

// With fewer tokens a step than this, an accelerator spends more time on moving weights than on using them.
constexpr double kWellFedTokens = 512;

double tokens_per_row(const TokenStore& tokens) {
  return static_cast<double>(tokens.tokens()) / static_cast<double>(tokens.rows() * tokens.forms());
}

void report_header(const TrainingJob& job, const FoldSchedule& fold, Observer& observer) {
  const TrainingData& data = job.data;
  std::string rows = with_commas(std::ssize(fold.split.train)) + " training";
  if (data.cross_validates) {
    rows += fmt::format(" and {} held out in fold {} of {}", with_commas(std::ssize(fold.split.valid)), fold.number,
                        counted(data.folds.count, "fold"));
  }
  const size_t valid = data.valid_table       ? data.valid_table->tokens.rows()
                       : data.cross_validates ? 0
                                              : fold.split.valid.size();
  if (valid > 0) rows += fmt::format(", {} validation", with_commas(static_cast<int64_t>(valid)));
  if (data.test) rows += fmt::format(", {} test", with_commas(static_cast<int64_t>(data.test->tokens.rows())));
  observer.fact("rows", rows);

  const TokenStore& tokens = data.train.tokens;
  const int64_t most = job.settings.data.tokens.encoding.max_length;
  const std::string cutting =
      data.truncate == Truncate::windows
          ? fmt::format("in {} of up to {}", counted(static_cast<int64_t>(tokens.sequences()), "window"), most)
      : data.train.request.in_windows ? fmt::format("a text of more than {} is cut into several rows", most)
                                      : fmt::format("{} cut to {}", counted(tokens.truncated_rows(), "row"), most);
  observer.fact("tokens", fmt::format("{}, about {:.0f} per row; {}", with_commas(tokens.tokens() / tokens.forms()),
                                      tokens_per_row(tokens), cutting));
  if (const DataSettings& reading = job.settings.data; reading.tokens.symmetry != Symmetry::none) {
    observer.fact("augment", fmt::format("{}; {}", name_of(reading.tokens.symmetry),
                                         job.learner.mirror.changes_nothing()
                                             ? "a row and its transformed copy have the same labels"
                                             : quoted_list(reading.swap_classes) + " trade places"));
  }
  const RateSchedule& schedule = fold.schedule;
  observer.fact("steps", fmt::format("{} of {}; learning rate {} after {}", with_commas(schedule.total_steps),
                                     counted(job.settings.steps.batch_size, job.task().example_noun()), schedule.peak,
                                     counted(schedule.warmup_steps, "warm-up step")));
  if (!job.tuning.chosen_flags.empty()) observer.fact("chosen", job.tuning.chosen_flags);
  if (job.tuning.has_given_rate && !job.tuning.has_given_length && job.data.train.has_targets())
    observer.note(
        "With --lr, the other hyperparameters take fixed defaults. Without it, they are chosen for this model and "
        "table.");
  if (schedule.warmup_steps >= schedule.total_steps) {
    observer.note(
        "The run ends within its warm-up, whose first step has a learning rate of 0. Pass --warmup 0 for none.");
  }
}

// Adam's learning rate should grow with the square root of the batch size.
void suggest_a_larger_batch(const TrainingJob& job, const FoldSchedule& fold, int64_t devices, Observer& observer) {
  const int64_t batch_size = job.settings.steps.batch_size;
  const int64_t examples = job.data.examples_of(fold.split);
  const double examples_per_row = static_cast<double>(examples) / static_cast<double>(fold.split.train.size());
  const double tokens = static_cast<double>(batch_size) * tokens_per_row(job.data.train.tokens) / examples_per_row /
                        static_cast<double>(devices);
  if (devices == 1 || tokens >= kWellFedTokens) return;
  const auto factor = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::ceil(kWellFedTokens / tokens))));
  if (batch_size * factor > examples) return;
  // --lr would switch the other defaults off, and the default rate follows the batch size by itself.
  const std::string rate =
      job.tuning.has_given_rate
          ? fmt::format(" --lr {:.2g}", fold.schedule.peak * std::sqrt(static_cast<double>(factor)))
          : "";
  observer.note(fmt::format(
      "Each device gets only about {:.0f} tokens a step. --batch-size {}{} would keep them busy, in fewer steps.",
      tokens, batch_size * factor, rate));
}

}  // namespace

void report_job(const TrainingJob& job, int64_t devices, Observer& observer) {
  const FoldSchedule first = job.fold(job.wanted_folds.front());
  if (job.learner.four_bits.has_any()) observer.fact("weights", kHeldInFourBits);
  if (const Lora& lora = job.learner.lora) {
    observer.fact("lora",
                  fmt::format("rank {} and alpha {}, on {}", lora.rank, lora.alpha,
                              lora.targets.empty() ? "every linear layer of the blocks" : quoted_list(lora.targets)));
  }
  if (job.settings.data.tokens.prompting.chat)
    observer.fact("chat", "each text is a user's message in the model's chat template");
  note_typed_escapes(job.settings.data.tables.columns.text_template, observer);
  report_header(job, first, observer);
  const bool uses_lamb = job.learner.optimizer.algorithm == &lamb();
  if (uses_lamb && job.learner.lora)
    observer.note(
        "LAMB's steps are in proportion to a tensor's norm, so adapters that start at zero learn slowly. AdamW suits "
        "--lora better.");
  suggest_a_larger_batch(job, first, devices, observer);
  for (const std::string& warning : job.warnings) observer.warning(warning);
}

}  // namespace tightfit
