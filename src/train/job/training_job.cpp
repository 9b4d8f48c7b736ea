#include "train/job/training_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "metrics/metrics.h"
#include "model_files/special_id_check.h"
#include "run_folder/run_folder.h"
#include "runtime/profile.h"
#include "tasks/classifier_options.h"
#include "train/job/data_warnings.h"
#include "train/job/host_needs.h"
#include "train/job/learner_setup.h"
#include "train/job/output_layer.h"
#include "train/job/second_stage.h"
#include "train/job/source_folds.h"
#include "train/job/training_defaults.h"
#include "train/job/workload_survey.h"

namespace tightfit {
namespace {

// With fewer tokens a step than this, an accelerator spends more time on moving weights than on using them.
constexpr double kWellFedTokens = 512;

std::unique_ptr<const LearntTokenizer> learn_tokenizer(const TrainOptions& given, const RunRules& rules,
                                                       const Path& source, const Compute& compute, Observer& observer) {
  const std::optional<int64_t>& size = given.pretraining.train_tokenizer;
  if (!size) return nullptr;
  const ModelFolder model(source, given.base_model);
  // Bad options are refused before the work.
  const TrainOptions options = with_defaults(given, model, compute);
  return std::make_unique<const LearntTokenizer>(train_request(options, rules), model, *size,
                                                 static_cast<uint64_t>(options.optimisation.seed), observer);
}

// What the run that is resumed, or else a first stage, has settled.
TrainOptions with_earlier_choices(TrainOptions options, const RunRules& rules, const ModelFolder& model) {
  follow_rules(options, rules);
  const bool declines_transform = options.label_transform == "none";
  if (declines_transform) options.label_transform.clear();
  if (!rules.are_first()) inherit_from_first_stage(options, model);
  // It is recorded only where it has an effect.
  if (declines_transform && !options.label_transform.empty()) options.label_transform = "none";
  return options;
}

// The folds share one plan, whichever of them are trained, so that a fold alone gives the same bits.
LearnerOptions with_rows(LearnerOptions options, const TrainingJob& job, int threads) {
  const TrainingData& data = job.data;
  if (data.masking) {
    options.vocabulary.resize(job.model.architecture->vocabulary_size());
    std::iota(options.vocabulary.begin(), options.vocabulary.end(), 0);
  } else {
    options.vocabulary =
        data.train.tokens.ids_used_by(data.cross_validates ? all_rows(data.train.tokens.rows()) : data.split(0).train);
  }
  options.workload = workload_of(job.options, data);
  options.host = needs_of_training(data, options.workload, job.tokenizer_folder, threads);
  size_t keys = 0;
  for (const Dataset* table : data.tables()) keys += table->text_keys.size() * sizeof(uint64_t);
  // The list is copied as it grows.
  options.host.before.push_back({"the rows' digests", 3 * keys});
  options.host.beside.push_back({"the rows' digests", keys});
  options.profiles = job.options.profile;
  if (options.profiles) options.host.beside.push_back({"profile", Profile::kBytes});
  if (job.learnt_tokenizer)
    add_earlier_phase({"learning the tokenizer", job.learnt_tokenizer->peak_bytes()}, options.host);
  return options;
}

void resolve_task(TrainOptions& options, const TrainingData& data) {
  if (data.masking) return;
  resolve_loss(options, data.labels().task);
  options.task = name_of(data.labels().task);
  options.columns.label = data.labels().table_columns();
  if (data.labels().task == Task::binary && !data.labels().positive_is_open)
    options.positive = data.labels().classes[1];
  options.choosing.metric = resolve_metric(options.choosing.metric, data.train.targets);
}

void check_folds(const TrainingJob& job) {
  const int32_t count = job.data.folds.count;
  if (job.options.folding.fold >= count) {
    refuse("--fold: there are {} folds, numbered from 0.\nPass one of 0 to {}.", count, count - 1);
  }
}

double tokens_per_row(const TokenStore& tokens) {
  return static_cast<double>(tokens.tokens()) / static_cast<double>(tokens.rows());
}

void report_header(const TrainingJob& job, const FoldJob& fold, Observer& observer) {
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
  const int64_t most = job.options.tokenizing.max_length.value_or(0);
  const std::string cutting = data.masking ? fmt::format("a text of more than {} is cut into several rows", most)
                                           : fmt::format("{} cut to {}", counted(tokens.truncated_rows(), "row"), most);
  observer.fact("tokens",
                fmt::format("{}, {:.0f} a row; {}", with_commas(tokens.tokens()), tokens_per_row(tokens), cutting));
  const RateSchedule& schedule = fold.schedule;
  observer.fact("steps",
                fmt::format("{} of {}; learning rate {} after {} of warm-up", with_commas(schedule.total_steps),
                            counted(job.options.optimisation.batch_size, "row"), schedule.peak,
                            with_commas(schedule.warmup_steps)));
  if (schedule.warmup_steps >= schedule.total_steps) {
    observer.note("The run ends within its warm-up, whose first step has a rate of 0. Pass --warmup 0 for none.");
  }
}

// Gives the job its submission, if it has a sample, and counts that in its memory.
void prepare_submission(TrainingJob& job, Observer& observer) {
  const TrainOptions& options = job.options;
  if (options.sample_submission.empty()) return;
  const Dataset& test = job.data.test.value();
  const SubmissionWishes wishes = {
      .sample = options.sample_submission, .kind = submitted_kind(options.submit), .metric = options.choosing.metric};
  const StringList ids = test.ids.as_list();
  const Submission& submission =
      job.submission.emplace(wishes, job.data.labels(), SubmittedTable{test.request, test.id_name, ids});
  for (MemoryItems* items : {&job.learner.host.before, &job.learner.host.beside})
    items->push_back({"the submission", submission.bytes()});
  submission.report(observer);
}

// LAMB changes each tensor by a share of its norm, and that share is the rate.
void advise_on_lamb(const Optimisation& given, const TrainOptions& options, Observer& observer) {
  if (given.optimizer != "lamb") return;
  if (!given.lr) {
    observer.note(fmt::format("The default rate, {}, is meant for AdamW. LAMB usually needs more: try --lr 2e-3.",
                              options.optimisation.lr.value_or(0)));
  }
  if (options.lora) {
    observer.note(
        "LAMB's steps are in proportion to a tensor's norm, so adapters that start at zero learn slowly. "
        "AdamW suits --lora better.");
  }
}

// Adam's rate goes with the square root of the batch size.
void suggest_a_larger_batch(const TrainingJob& job, const FoldJob& fold, int64_t devices, Observer& observer) {
  const int64_t batch_size = job.options.optimisation.batch_size;
  const double tokens =
      static_cast<double>(batch_size) * tokens_per_row(job.data.train.tokens) / static_cast<double>(devices);
  if (devices == 1 || tokens >= kWellFedTokens) return;
  const auto factor = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::ceil(kWellFedTokens / tokens))));
  if (batch_size * factor > std::ssize(fold.split.train)) return;
  observer.note(
      fmt::format("Each device gets only about {:.0f} tokens a step. --batch-size {} --lr {:.2g} would keep them busy, "
                  "in fewer steps.",
                  tokens, batch_size * factor, fold.schedule.peak * std::sqrt(static_cast<double>(factor))));
}

}  // namespace

TrainingJob::TrainingJob(const TrainOptions& given, RunRules run_rules, const Compute& compute, Observer& observer)
    : rules(std::move(run_rules)),
      sources(model_folders_in(given.model)),
      learnt_tokenizer(learn_tokenizer(given, rules, sources.front(), compute, observer)),
      model(learnt_tokenizer ? learnt_tokenizer->folder() : sources.front(), given.base_model),
      tokenizer_folder(given.tokenizing.tokenizer.empty() ? model.tokenizer()
                                                          : model_folder_in(given.tokenizing.tokenizer)),
      options(with_defaults(with_earlier_choices(given, rules, model), model, compute)),
      seen(given.random_init ? SeenRows() : SeenRows(given.model, model.config, given.pretraining.enabled)),
      data(read_training_data({options, rules, model, seen, observer}, tokenizer_folder)),
      learner(with_rows(learner_options(options, data.labels(), compute), *this, compute.threads)) {
  resolve_task(options, data);
  if (data.special_ids) options.tokenizing.pad_id = data.special_ids->pad;
  if (data.cross_validates) options.folding.folds = data.folds.count;
  check_folds(*this);
  check_source_folds(*this);
  check_export_dtype(*this);
  const FoldJob first = fold(wanted_folds().front());
  report_header(*this, first, observer);
  advise_on_lamb(given.optimisation, options, observer);
  suggest_a_larger_batch(*this, first, compute.backend->traits().devices, observer);
  if (data.masking && options.random_init && !given.optimisation.lr && options.optimisation.optimizer == "adamw")
    observer.note("The default rate is for fine-tuning. Random weights learn sooner at --lr 2e-4 or more.");
  warnings = data_warnings(options, data);
  if (options.random_init && (options.lora || options.freeze)) {
    warnings.push_back(
        fmt::format("{} keeps weights as they are, and under --random-init those are noise.\nLeave one of the two out.",
                    options.lora ? "--lora" : "--freeze"));
  }
  if (!data.special_ids || data.special_ids->from_tokenizer) {
    if (auto ids = warning_of_special_ids(model, tokenizer_folder)) warnings.push_back(std::move(*ids));
  }
  if (std::string doubt = seen.warning(data.train); !doubt.empty()) warnings.push_back(std::move(doubt));
  for (const std::string& warning : warnings) observer.warning(warning);
  prepare_submission(*this, observer);
}

std::vector<int32_t> TrainingJob::wanted_folds() const {
  std::vector<int32_t> folds(options.folding.fold ? 1 : data.folds.count);
  std::iota(folds.begin(), folds.end(), static_cast<int32_t>(options.folding.fold.value_or(0)));
  return folds;
}

ModelFolder TrainingJob::source_of(int32_t fold) const {
  if (!has_folds(options.model)) return model;
  return ModelFolder(model_folder_in(RunFolder(options.model).exports(fold)), options.base_model);
}

OutputStart TrainingJob::output_start(int32_t fold) const { return output_start_of(*this, fold); }

std::optional<int32_t> TrainingJob::folder_number(int32_t fold) const {
  return data.cross_validates ? std::optional(fold) : std::nullopt;
}

std::string TrainingJob::about(int32_t fold, std::string_view text) const {
  return data.cross_validates ? fmt::format("fold {}: {}", fold, text) : std::string(text);
}

}  // namespace tightfit
