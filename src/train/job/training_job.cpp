#include "train/job/training_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/wording.h"
#include "data/splits/split.h"
#include "learner/learner_plan.h"
#include "metrics/decisions.h"
#include "metrics/hidden_metrics.h"
#include "metrics/metrics.h"
#include "model_files/chat_template.h"
#include "model_files/label_words.h"
#include "model_files/special_id_check.h"
#include "plan/plan.h"
#include "run_folder/run_folder.h"
#include "runtime/backend.h"
#include "runtime/profile.h"
#include "tasks/augmented_steps.h"
#include "tasks/head_start.h"
#include "tasks/output_layer.h"
#include "train/job/host_needs.h"
#include "train/job/job_header.h"
#include "train/job/workload_survey.h"
#include "train/settings/augmentation.h"
#include "train/settings/defaults.h"
#include "train/tables/data_warnings.h"
#include "train/teacher/distilled_steps.h"

namespace tightfit {
namespace {

StartingModel open_starting_model(const TrainOptions& given, const RunRules& rules, const Compute& compute,
                                  Observer& observer) {
  std::vector<Path> sources = model_folders_in(given.model);
  ModelFolder first(sources.front(), given.base_model);
  if (!given.quantize.empty()) first.quantize();
  std::unique_ptr<const LearntTokenizer> learnt;
  if (const std::optional<int64_t>& size = given.pretraining.train_tokenizer) {
    // This also refuses bad options before the work.
    const DataSettings data = data_settings_of(with_defaults(given, rules, first, compute), rules, first, compute);
    learnt = std::make_unique<const LearntTokenizer>(data.tables.train, first, *size, data.split.seed, observer);
    first = ModelFolder(learnt->folder());
  }
  Path tokenizer = tokenizer_of(given.tokenizing, first);
  std::string chat_template = chat_template_file_in(tokenizer);
  std::unique_ptr<const GrownTokenizer> grown;
  if (!given.add_tokens.empty()) {
    grown = std::make_unique<const GrownTokenizer>(tokenizer, given.add_tokens);
    tokenizer = grown->folder();
    first.add_tokens(grown->new_tokens());
    observer.fact("added", fmt::format("{} for {}", counted(std::ssize(grown->new_tokens()), "new token"),
                                       quoted_list(given.add_tokens)));
  }
  return {model_settings_of(given), std::move(sources), std::move(learnt),       std::move(first),
          std::move(tokenizer),     std::move(grown),   std::move(chat_template)};
}

std::optional<LabelWords> label_words_of(const StartingModel& model, const DataSettings& reading) {
  if (model.settings.label_words.empty()) return std::nullopt;
  return LabelWords(model.settings.label_words, model.first, model.tokenizer_folder,
                    reading.tables.columns.text_template, reading.tokens.prompting.chat);
}

void start_from_words(const LabelWords& words, const TrainingData& data, ModelFolder& model, Observer& observer) {
  if (data.task->is_learnt_by(model, data.train.targets))
    return observer.note(
        "The model has a classifier for these labels, so training continues from that, and --label-words is not used.");
  model.word_rows = words.rows_for(data.labels());
  observer.fact("words", words.description(data.labels()));
}

// It goes by the first fold, so that all folds have the same values, whichever command trains them.
Tuning resolve_hyperparameters(const TrainingData& data, const ModelFolder& model, TrainOptions& resolved) {
  const RowSplit split = data.split(0);
  const bool has_learnt = !resolved.random_init && resolved.head == name_of(model.architecture->classifier().head) &&
                          data.task->is_learnt_by(model, data.train.targets);
  Tuning tuning = {.advised = advised_hyperparameters(resolved, {*model.architecture, *data.task, has_learnt,
                                                                 data.examples_of(split), std::ssize(split.valid)}),
                   .steps_per_epoch = divide_up(data.examples_of(split), resolved.optimisation.batch_size),
                   .has_given_rate = resolved.optimisation.lr.has_value(),
                   .has_given_length = resolved.optimisation.epochs || resolved.optimisation.max_steps};
  tuning.chosen_flags = fill_in_hyperparameters(resolved, tuning.advised);
  return tuning;
}

// The starting model's own pooling and head are the defaults, and simply have no effect.
void require_stock_tagger(const TrainOptions& options, const Architecture& model) {
  const bool changes_pooling = options.pooling != name_of(model.classifier().pooling);
  if (!changes_pooling && options.head == name_of(model.classifier().head)) return;
  refuse("{}: does not apply to a tagger, which always has Transformers' token classification head.\nLeave it out.",
         changes_pooling ? "--pooling" : "--head");
}

// Fills in the other defaults that only the tables can tell.
void resolve_by_data(const TrainingData& data, Settings& settings, TrainOptions& resolved) {
  const Task& task = *data.task;
  resolved.loss = task.loss(settings.loss).name;
  resolved.task = task.name();
  settings.data.tokens.encoding.truncate = data.truncate;
  resolved.tokenizing.truncate = name_of(data.truncate);
  resolved.columns.label = data.labels().table_columns();
  if (std::string positive = data.labels().positive_name(); !positive.empty()) resolved.positive = std::move(positive);
  resolved.choosing.metric = settings.selection.metric =
      task.chosen_metric(settings.selection.metric, data.train.targets);
  if (settings.submission) settings.submission->metric = settings.selection.metric;
  if (data.special_ids) resolved.tokenizing.pad_id = settings.data.tokens.pad_id = data.special_ids->pad;
  if (data.cross_validates) resolved.folding.folds = data.folds.count;
}

// If --model is a run with folds, each fold starts from the model of the same number.
std::vector<int32_t> folds_to_train(std::optional<int32_t> only_fold, const TrainingData& data,
                                    const StartingModel& model) {
  const int32_t count = data.folds.count;
  if (only_fold >= count)
    refuse("--fold: there are {} folds, numbered from 0.\nPass one of 0 to {}.", count, count - 1);
  std::vector<int32_t> folds(only_fold ? 1 : count);
  std::iota(folds.begin(), folds.end(), only_fold.value_or(0));

  const RunFolder source(model.settings.path);
  if (!has_folds(source.path())) return folds;
  const int64_t earlier = is_present(source.config()) ? JsonFields::load(source.config()).integer("folds", 0)
                                                      : source.fold_folders().back() + int64_t{1};
  if (!data.cross_validates || count != earlier) {
    refuse(
        "--model: {} has {}, and each fold here would start from the one of its own number.\nTrain as many folds, or "
        "name one of them, such as {}.",
        source.path().string(), counted(earlier, "fold"), model.sources.front().string());
  }
  for (const int32_t fold : folds) {
    if (!model.has_fold(fold))
      refuse("--model: {} has not saved fold {}.\nTrain that first, or choose another with --fold.",
             source.path().string(), fold);
  }
  return folds;
}

// All the folds share one plan, whichever of them are trained now, so that a fold alone gives the same bits.
LearnerOptions learner_for_rows(const Settings& settings, const StartingModel& model, const TrainingData& data) {
  LearnerOptions options = settings.learner;
  const TaskHead head = data.task->head();
  options.four_bits = FourBitMatrices(model.first, model.settings.random_init);
  options.outputs = head.outputs;
  options.mask_rate = head.mask_rate;
  options.exports_two_logits = head.exports_two_logits;
  // A reranker keeps the head that it has learnt, though its family may have another for choices.
  const bool keeps_head = head.scored == Scored::choices && !model.settings.random_init && is_a_reranker(model.first);
  options.scored = keeps_head ? Scored::rows : head.scored;
  const bool has_windows = head.scored == Scored::rows &&
                           data.train.tokens.sequences() > data.train.tokens.rows() * data.train.tokens.forms();
  // The host computes a teacher's part of the loss, as it does the loss of joined logits.
  options.joining = has_windows || (data.has_a_teacher && head.joining == Joining::none) ? Joining::mean : head.joining;
  options.mirror = Mirror(data.labels(), settings.data.swap_classes);
  for (const NewToken& token : model.first.new_tokens) options.new_tokens.push_back(token.id);
  options.loss = data.task->loss(settings.loss).kind;
  if (head.mask_rate) {
    // This head scores every token of the vocabulary.
    options.vocabulary.resize(model.first.architecture->vocabulary_size());
    std::iota(options.vocabulary.begin(), options.vocabulary.end(), 0);
  } else {
    options.vocabulary =
        data.train.tokens.ids_used_by(data.cross_validates ? all_rows(data.train.tokens.rows()) : data.split(0).train);
  }
  options.workload = workload_of(settings.steps, data);
  options.sequences_per_example = divide_up(options.workload.step_rows, settings.steps.batch_size);
  options.host = needs_of_training(data, options.workload, model.tokenizer_folder, settings.data.tokens.threads,
                                   model.learnt_tokenizer ? model.learnt_tokenizer->peak_bytes() : 0);
  if (can_tune_decisions(data.labels(), settings.selection.metric) && data.train.has_targets()) {
    const size_t held_out = data.cross_validates ? data.train.tokens.rows() : data.split(0).valid.size();
    size_t rows = held_out;
    for (const Dataset* table : data.predicted_tables()) rows = std::max(rows, table->tokens.rows());
    options.host.beside.push_back({"tuning the decisions", scoring_bytes(rows, data.task->width())});
  }
  if (options.profiles) options.host.beside.push_back({"profile", Profile::kBytes});
  return options;
}

void add_model_warnings(const StartingModel& model, const LearnerOptions& learner, const SeenRows& seen,
                        const TrainingData& data, std::vector<std::string>& warnings) {
  if (model.settings.random_init && (learner.lora || learner.frozen_layers)) {
    warnings.push_back(
        fmt::format("{} leaves weights frozen, and under --random-init those are random.\nLeave one of the two out.",
                    learner.lora ? "--lora" : "--freeze"));
  }
  if (!data.special_ids || data.special_ids->from_tokenizer) {
    if (auto ids = warning_of_special_ids(model.first, model.tokenizer_folder)) warnings.push_back(std::move(*ids));
  }
  if (std::string doubt = seen.warning(data.train); !doubt.empty()) warnings.push_back(std::move(doubt));
}

}  // namespace

ModelFolder StartingModel::of_fold(int32_t fold) const {
  if (!has_folds(settings.path)) return first;
  ModelFolder folder(model_folder_in(RunFolder(settings.path).exports(fold)), settings.base);
  folder.add_tokens(first.new_tokens);
  folder.word_rows = first.word_rows;
  return folder;
}

bool StartingModel::has_fold(int32_t fold) const {
  const Path wanted = RunFolder(settings.path).exports(fold);
  return std::ranges::any_of(sources, [&](const Path& source) { return source.parent_path() == wanted; });
}

std::unique_ptr<StepSource> TrainingJob::steps(std::span<const uint32_t> rows) const {
  std::unique_ptr<StepSource> source = task().steps(settings.loss, {model.first, learner, data.train, rows});
  return data.train.tokens.forms() == 1 ? std::move(source) : one_form_of(std::move(source), {}, std::nullopt);
}

std::unique_ptr<StepSource> TrainingJob::training_steps(const FoldSchedule& fold) const {
  std::unique_ptr<StepSource> source =
      task().steps(settings.loss, {model.first, learner, data.train, fold.split.train});
  if (teacher) source = distilled(std::move(source), teacher->logits_for(fold.number), settings.teacher, learner.loss);
  if (data.train.tokens.forms() == 1) return source;
  return one_form_of(std::move(source), learner.mirror, stream_key(learner.seed, "forms"));
}

OutputStart TrainingJob::output_start(int32_t fold) const {
  const std::vector<uint32_t> rows = data.split(fold).train;
  OutputStart outputs = task().output_start({model.of_fold(fold), learner, data.train, rows});
  if (settings.head_start != HeadStart::random)
    start_at_prior(settings.head_start, bounded_prior(*steps(rows), rows.size(), task().activation()),
                   task().activation(), outputs);
  return outputs;
}

LearnerOptions TrainingJob::learner_for(int32_t fold, const std::optional<Recipe>& precedent) const {
  LearnerOptions options = learner;
  options.precedent = precedent;
  options.output_start = output_start(fold);
  return options;
}

std::vector<std::string> TrainingJob::hidden_metrics() const {
  return metrics_to_hide(data.labels(), settings.selection.metric);
}

Metrics TrainingJob::in_brief(Metrics metrics) const {
  const std::string& chosen = settings.selection.metric;
  const bool repeats_loss = chosen == twin_of_loss(data.labels());
  std::erase_if(metrics, [&](const auto& one) { return one.first != chosen && (one.first != "loss" || repeats_loss); });
  return metrics;
}

std::string TrainingJob::about(int32_t fold, std::string_view text) const {
  return data.cross_validates ? fmt::format("fold {}: {}", fold, text) : std::string(text);
}

TrainingJob prepare_job(const TrainOptions& given, RunRules rules, const Compute& compute, Observer& observer) {
  StartingModel model = open_starting_model(given, rules, compute, observer);
  TrainOptions resolved = with_defaults(given, rules, model.first, compute);
  DataSettings reading = data_settings_of(resolved, rules, model.first, compute);

  reading.tokens.truncation_is_given = !given.tokenizing.truncate.empty();
  SeenRows seen = given.random_init ? SeenRows() : SeenRows(given.model, model.first.config, given.pretraining.enabled);
  // A bad word is refused before the tables are read.
  const std::optional<LabelWords> words = label_words_of(model, reading);
  DataJob reader = {reading, model.first, seen, observer};
  std::unique_ptr<Teacher> teacher =
      given.distilling.teacher.empty()
          ? nullptr
          : std::make_unique<Teacher>(given.distilling.teacher, given.tokenizing.pad_id, compute);
  if (teacher) reader.teachers_rows = [&](const Dataset& table) { return teacher->rows_of(table, observer); };
  TrainingData data = read_training_data(reader, model.tokenizer_folder);
  resolve_augmentation(resolved, data.labels());
  if (teacher) {
    teacher->choose_models(data, model.tokenizer_folder, observer);
    teacher->pass_on_rows(seen);
  }
  if (words) start_from_words(*words, data, model.first, observer);
  if (data.task->tags_words()) require_stock_tagger(resolved, *model.first.architecture);
  Tuning tuning = resolve_hyperparameters(data, model.first, resolved);
  Settings settings = settings_of(resolved, std::move(reading), compute);
  resolve_by_data(data, settings, resolved);
  data.task->check(data.tables(), settings.exports.model ? settings.exports.dtype.value_or(DType::f32) : DType::f32);
  std::vector<int32_t> folds = folds_to_train(settings.resume.only_fold, data, model);

  LearnerOptions learner = learner_for_rows(settings, model, data);
  if (teacher) teacher->add_needs(data, learner.host);
  const Traits traits = compute.backend->traits();
  const FileSizes sizes =
      file_sizes(settings, data, folds,
                 model_of(*model.first.architecture, with_vocabulary(learner, *model.first.architecture, traits), true),
                 model.tokenizer_folder);
  std::vector<std::string> warnings = data_warnings(data, settings.data.tokens.encoding.max_length);
  add_model_warnings(model, learner, seen, data, warnings);

  TrainingJob job = {std::move(settings),
                     RunConfig(given, std::move(resolved)),
                     std::move(rules),
                     std::move(model),
                     std::move(seen),
                     std::move(data),
                     std::move(learner),
                     std::move(folds),
                     sizes,
                     std::nullopt,
                     std::move(warnings),
                     std::move(tuning),
                     std::move(teacher)};
  report_job(job, traits.devices, observer);
  if (job.settings.submission) {
    const Dataset& test = job.data.test.value();
    job.submission.emplace(job.task().read_sample(*job.settings.submission, test.id_name),
                           SubmittedTable{test.request, test.id_name, test.ids.as_list()});
    for (MemoryItems* items : {&job.learner.host.before, &job.learner.host.beside})
      items->push_back({"the submission", job.submission->bytes()});
    job.submission->report(observer);
  }
  return job;
}

}  // namespace tightfit
