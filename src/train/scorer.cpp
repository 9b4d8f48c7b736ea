#include "train/scorer.h"

#include "plan/schedule.h"
#include "train/batch_runner.h"
#include "train/state_store.h"

namespace tightfit {

struct Scorer::Parts {
  Parts(Backend& backend, const ModelFolder& folder, int64_t outputs, DType compute, int64_t max_length)
      : architecture(folder.architecture),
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
  Model model;
  WeightSource source;
  WordTable words;
  StateStore store;
  std::unique_ptr<BatchRunner> predictor;
};

Scorer::Scorer(Backend& backend, const ModelFolder& folder, int64_t outputs, DType compute, int64_t max_length)
    : parts_(std::make_unique<Parts>(backend, folder, outputs, compute, max_length)) {}

Scorer::~Scorer() = default;

void Scorer::predict(std::span<const Example> rows, std::span<float> logits) {
  parts_->predictor->predict(rows, logits);
}

}  // namespace tightfit
