#include "train/training_run.h"

#include <fmt/format.h>

#include <array>

#include "base/system.h"
#include "base/wording.h"
#include "train/metrics.h"
#include "train/model_card.h"
#include "train/prediction_file.h"
#include "train/training_defaults.h"

namespace tightfit {
namespace {

LossKind loss_of(Task task) {
  if (task == Task::regression) return LossKind::squared_error;
  return task == Task::multiclass ? LossKind::cross_entropy : LossKind::binary_cross_entropy;
}

std::optional<uint64_t> shuffle_seed(const Optimisation& options) {
  if (options.no_shuffle) return std::nullopt;
  return static_cast<uint64_t>(options.seed);
}

// An earlier run's output layer is worse than a new one when its logits stood for something else.
Start start_from(const ModelFolder& model, const LabelScheme& labels) {
  if (!model.config.has("tightfit")) return Start::pretrained;
  const ModelRecord earlier = read_model_record(model.config, std::nullopt);
  const bool alike = earlier.labels.task == labels.task && earlier.labels.classes == labels.classes &&
                     (labels.columns.size() == 1 || earlier.labels.columns == labels.columns);
  return alike || !earlier.from_run ? Start::pretrained : Start::relabelled;
}

}  // namespace

TrainingRun::TrainingRun(const TrainOptions& options, const Compute& compute, Observer& observer)
    : observer_(observer),
      out_(options.out, options.overwrite),
      model_(model_folder_in(options.model)),
      tokenizer_folder_(options.tokenizing.tokenizer.empty() ? model_.path
                                                             : model_folder_in(options.tokenizing.tokenizer)),
      options_(with_defaults(options, *model_.architecture, compute)),
      data_(read_training_data(options_, tokenizer_folder_,
                               {model_.architecture->length_limit(), model_.architecture->vocabulary_size()},
                               observer)),
      order_(data_.split.train, options_.optimisation.batch_size, shuffle_seed(options_.optimisation)),
      schedule_(schedule_of(options_.optimisation, order_.steps_per_epoch())),
      learner_(*compute.backend, model_, learner_options(compute.precision)) {
  options_.task = name_of(data_.labels().task);
  if (data_.labels().task == Task::binary) options_.positive = data_.labels().classes[1];
  report_header();
}

LearnerOptions TrainingRun::learner_options(DType precision) {
  const Optimisation& optimisation = options_.optimisation;
  return {.outputs = static_cast<int64_t>(data_.labels().outputs()),
          .pooling = options_.pooling == "mean" ? Pooling::mean : Pooling::first,
          .loss = loss_of(data_.labels().task),
          .compute = precision,
          .start = options_.random_init ? Start::random : start_from(model_, data_.labels()),
          .seed = static_cast<uint64_t>(optimisation.seed),
          .optimizer = {optimisation.betas[0], optimisation.betas[1], optimisation.eps, optimisation.weight_decay,
                        optimisation.clip},
          .vocabulary = data_.train.tokens.ids_used_by(data_.split.train),
          .workload = workload_of(data_, order_, schedule_.total_steps)};
}

void TrainingRun::report_header() const {
  std::string rows = with_commas(std::ssize(data_.split.train)) + " training";
  if (!data_.split.valid.empty()) rows += fmt::format(", {} validation", with_commas(std::ssize(data_.split.valid)));
  if (data_.test) rows += fmt::format(", {} test", with_commas(static_cast<int64_t>(data_.test->tokens.rows())));
  observer_.fact("rows", rows);

  const TokenStore& tokens = data_.train.tokens;
  observer_.fact("tokens",
                 fmt::format("{}, {:.0f} a row; {} cut to {}", with_commas(tokens.tokens()),
                             static_cast<double>(tokens.tokens()) / static_cast<double>(tokens.rows()),
                             counted(tokens.truncated_rows(), "row"), options_.tokenizing.max_length.value_or(0)));
  observer_.fact("steps",
                 fmt::format("{} of {}; learning rate {} after {} of warm-up", with_commas(schedule_.total_steps),
                             counted(options_.optimisation.batch_size, "row"), schedule_.peak,
                             with_commas(schedule_.warmup_steps)));
  if (learner_.has_trained_output()) observer_.note("Training continues from the model's own classifier.");
  if (schedule_.warmup_steps >= schedule_.total_steps) {
    observer_.note("The run ends within its warm-up, whose first step has a rate of 0. Pass --warmup 0 for none.");
  }
}

TrainResult TrainingRun::run(const Json::Object& recorded_options) {
  release_free_memory();
  learner_.load();
  out_.begin(recorded_options, std::array{model_.path, tokenizer_folder_});
  RunLog log(out_.log());
  auto [result, valid_logits] = run_training_loop(learner_, data_, order_, schedule_, log, observer_);

  // The model goes first, so that a later fault cannot cost the training.
  save_model(result);
  if (!valid_logits.empty())
    write_predictions(out_.valid_predictions(), data_.valid(), data_.split.valid, valid_logits);
  if (const std::optional<Dataset>& test = data_.test) {
    const std::vector<uint32_t> rows = all_rows(test->tokens.rows());
    const std::vector<float> logits = predict_rows(learner_, *test, rows, "predicting", observer_);
    write_predictions(out_.test_predictions(), *test, rows, logits);
    if (test->has_targets()) result.test_metrics = compute_metrics(test->targets, rows, logits);
  }

  result.compilations = learner_.compilations();
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  result.finished = true;
  write_file(out_.summary(), to_json(result) + '\n');
  observer_.fact("saved", out_.model().string());
  return result;
}

void TrainingRun::save_model(const TrainResult& result) {
  const ModelRecord record = {.labels = data_.labels(),
                              .from_run = true,
                              .text = options_.columns.text,
                              .id = options_.columns.id,
                              .no_header = options_.columns.no_header,
                              .max_length = options_.tokenizing.max_length,
                              .truncate = options_.tokenizing.truncate,
                              .base_model = options_.random_init ? "" : options_.model_name};
  out_.save_model([&](const Path& folder) {
    learner_.save(folder, config_entries(record));
    export_tokenizer(tokenizer_folder_, folder);
    write_file(folder / "README.md", model_card(record, options_, result));
  });
}

void TrainingRun::write_predictions(const Path& path, const Dataset& data, std::span<const uint32_t> rows,
                                    std::span<const float> logits) const {
  const size_t outputs = data_.labels().outputs();
  PredictionFile file(path, data.id_name, data_.labels(), {});
  for (size_t i = 0; i < rows.size(); ++i) file.append(data.ids[rows[i]], logits.subspan(i * outputs, outputs));
  file.commit();
}

}  // namespace tightfit
