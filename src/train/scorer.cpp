#include "train/scorer.h"

#include "base/error.h"
#include "plan/schedule.h"
#include "train/batch_runner.h"
#include "train/state_store.h"

namespace tightfit {
namespace {

int64_t label_count(const JsonFields& config) {
  const auto* names = config.json()["id2label"].get_if<Json::Object>();
  const int64_t count = names != nullptr ? std::ssize(*names) : config.integer("num_labels", 2);
  if (count < 1 || count > (int64_t{1} << 24U))
    refuse("{}: names {} labels.\nCorrect the file.", config.place(), count);
  return count;
}

}  // namespace

struct Scorer::Parts {
  Parts(Backend& backend, const ModelFolder& folder, DType compute, int64_t max_length)
      : architecture(folder.architecture),
        outputs(label_count(folder.config)),
        model(architecture->build({.outputs = outputs, .pooling = architecture->pooling(), .compute = compute})),
        source(folder, model, Start::trained, 0),
        // No word has state: a batch's embeddings come from the file, so the table is never in memory.
        words(model, source, {}),
        store(backend, model, source, words) {
    const Batching batching{prediction_batch_limit({.longest_row = max_length}, {}), max_length, compute};
    Program program = prediction_program(model, Packing::once, batching.capacity(backend));
    store.stream_setup_weights(program);
    predictor = std::make_unique<BatchRunner>(std::move(program), batching, backend, store, *architecture, words);
  }

  std::shared_ptr<const Architecture> architecture;
  int64_t outputs;
  Model model;
  WeightSource source;
  WordTable words;
  StateStore store;
  std::unique_ptr<BatchRunner> predictor;
};

Scorer::Scorer(Backend& backend, const ModelFolder& folder, DType compute, int64_t max_length)
    : parts_(std::make_unique<Parts>(backend, folder, compute, max_length)) {}

Scorer::~Scorer() = default;

int64_t Scorer::outputs() const { return parts_->outputs; }

void Scorer::predict(std::span<const Example> rows, std::span<float> logits) {
  parts_->predictor->predict(rows, logits);
}

}  // namespace tightfit
