#include "train/learner.h"

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "plan/schedule.h"
#include "train/batch_runner.h"
#include "train/state_store.h"
#include "train/weight_export.h"

namespace tightfit {
namespace {

LearnerOptions with_vocabulary(LearnerOptions options, const Architecture& architecture) {
  if (options.vocabulary.empty()) {
    options.vocabulary.resize(architecture.vocabulary_size());
    std::iota(options.vocabulary.begin(), options.vocabulary.end(), 0);
  }
  return options;
}

}  // namespace

struct Learner::Parts {
  Parts(Backend& device, const ModelFolder& folder, LearnerOptions given)
      : backend(&device),
        architecture(folder.architecture),
        options(with_vocabulary(std::move(given), *architecture)),
        model(build(true)),
        source(folder, model, options.start, options.seed),
        words(model, source, options.vocabulary),
        store(device, model, source, words),
        training_batches{training_batch_limit(options.workload, options.recipe), options.workload.longest_row,
                         options.compute},
        prediction_batches{prediction_batch_limit(options.workload, options.recipe), options.workload.longest_row,
                           options.compute},
        training(training_program(model, options.loss, options.optimizer, options.recipe,
                                  training_batches.capacity(device))),
        prediction(prediction_program(build(false), Packing::each_batch, prediction_batches.capacity(device))) {}

  Model build(bool for_training) const {
    return architecture->build({options.outputs, options.pooling, options.compute, for_training, options.vocabulary});
  }

  void load() {
    if (predictor) return;
    store.load_for_training();
    trainer = std::make_unique<BatchRunner>(training, training_batches, *backend, store, *architecture, words);
    predictor = std::make_unique<BatchRunner>(prediction, prediction_batches, *backend, store, *architecture, words);
  }

  Backend* backend;
  std::shared_ptr<const Architecture> architecture;
  LearnerOptions options;
  Model model;
  WeightSource source;
  WordTable words;
  StateStore store;
  Batching training_batches;
  Batching prediction_batches;
  Program training;
  Program prediction;
  std::unique_ptr<BatchRunner> trainer;
  std::unique_ptr<BatchRunner> predictor;
  Key dropout_key = stream_key(options.seed, "dropout");
};

Learner::Learner(Backend& backend, const ModelFolder& folder, LearnerOptions options)
    : parts_(std::make_unique<Parts>(backend, folder, std::move(options))) {}

Learner::~Learner() = default;

size_t Learner::planned_bytes() const {
  Backend& backend = *parts_->backend;
  return parts_->store.training_bytes() + Runner::held_bytes(parts_->training, backend) +
         Runner::held_bytes(parts_->prediction, backend) +
         std::max(backend.workspace_bytes(parts_->training), backend.workspace_bytes(parts_->prediction));
}

int64_t Learner::compilations() const {
  return std::ssize(parts_->training.graphs) + std::ssize(parts_->prediction.graphs);
}

bool Learner::has_trained_output() const { return parts_->source.has_trained_output(); }

void Learner::load() { parts_->load(); }

StepResult Learner::step(std::span<const Example> rows, int64_t step, double rate) {
  load();
  Runner& runner = parts_->trainer->runner();
  std::array<float, 1> loss{};
  std::array<float, 1> squared_norm{};
  runner.write<float>(Port::loss, loss);
  runner.write<float>(Port::squared_norm, squared_norm);
  runner.write<float>(Port::rates, adamw_rates(parts_->options.optimizer, step, rate));

  parts_->trainer->accumulate(rows, derive(parts_->dropout_key, static_cast<uint64_t>(step)));
  runner.run(Phase::update);
  parts_->words.decay(adamw_decay(parts_->options.optimizer, rate));

  runner.read(Port::loss, loss);
  runner.read(Port::squared_norm, squared_norm);
  return {loss[0], std::sqrt(double{squared_norm[0]})};
}

void Learner::predict(std::span<const Example> rows, std::span<float> logits) {
  load();
  parts_->predictor->predict(rows, logits);
}

void Learner::save(const Path& folder, const Json::Object& config_entries) {
  ModelFiles files = parts_->architecture->files(parts_->options.pooling);
  // These describe the source's weights and task, not ours.
  for (const char* key :
       {"_name_or_path", "torch_dtype", "num_labels", "_num_labels", "id2label", "label2id", "problem_type",
        "finetuning_task", "sbert_ce_default_activation_function", "sentence_transformers"}) {
    files.config.erase(key);
  }
  files.config.set("dtype", "float32");
  for (const auto& [key, value] : config_entries) files.config.set(key, value);
  if (files.config["id2label"].is_null()) files.config.set("num_labels", parts_->options.outputs);

  save_state(folder / "model.safetensors", StateKind::weight);
  for (const auto& [name, code] : files.code) write_file(folder / name, code);
  write_file(folder / "config.json", files.config.dump(2) + "\n");
}

void Learner::save_state(const Path& file, StateKind kind) {
  export_state(file, parts_->model, kind, parts_->store, parts_->words);
}

}  // namespace tightfit
