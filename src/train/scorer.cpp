#include "train/scorer.h"

#include <algorithm>

#include "base/system.h"
#include "plan/common_plan.h"
#include "ranks/ranks.h"
#include "tightfit/errors.h"
#include "train/batch_runner.h"
#include "train/model_digest.h"
#include "train/plan_wording.h"
#include "train/state_store.h"

namespace tightfit {
namespace {

// A few seconds' work for a large model on a CPU.
constexpr size_t kLeastRowsPerCall = 128;
// A call's last micro-batch is padded to a whole one, so a call brings enough rows of usual lengths for several.
constexpr int64_t kTokensPerRowOfACall = 8;

}  // namespace

struct Scorer::Parts {
  Parts(Backend& backend, const ModelFolder& folder, int64_t outputs, DType compute, int64_t max_length,
        const Wishes& wishes, const HostNeeds& host, bool embeds)
      : architecture(folder.architecture),
        model(architecture->build({.outputs = outputs,
                                   .pooling = architecture->classifier().pooling,
                                   .compute = compute,
                                   .lora = folder.lora(),
                                   .head = architecture->classifier().head,
                                   .embeds = embeds})),
        source(folder, model, embeds ? Start::headless : Start::trained, 0),
        // No word has state: a batch's embeddings come from the file, so the table is never in memory.
        words(model, source, {}) {
    if (Ranks* ranks = backend.ranks()) {
      ranks->require_same("the digest of --model", model_digest(folder, model, &source));
      ranks->require_same(
          "the precision, the outputs or --max-length",
          std::string(name_of(compute)) + ", " + std::to_string(outputs) + ", " + std::to_string(max_length));
    }
    Plan plan = make_common_plan({.prediction = &model,
                                  .compute = compute,
                                  .workload = {.longest_row = max_length},
                                  .wishes = wishes,
                                  .host = host},
                                 backend);
    if (!plan.fits) throw DoesNotFit(refusal_of(plan, wishes, {}));
    release_free_memory();
    planned_host_bytes = plan.host_bytes();
    planned_device_bytes = plan.bytes();
    const Traits traits = backend.traits();
    const int64_t tokens = traits.compiles ? traits.devices * plan.prediction_batches.limit.tokens : 0;
    rows_per_call = std::max<size_t>(kLeastRowsPerCall, tokens / kTokensPerRowOfACall);
    store.emplace(backend, model, source, words, Storage{.streamed = plan.streamed});
    predictor = std::make_unique<BatchRunner>(std::move(plan.prediction), plan.prediction_batches, backend, *store,
                                              *architecture, architecture->classifier().pooling, words);
  }

  std::shared_ptr<const Architecture> architecture;
  Model model;
  WeightSource source;
  WordTable words;
  std::optional<StateStore> store;
  std::unique_ptr<BatchRunner> predictor;
  size_t planned_host_bytes = 0;
  size_t planned_device_bytes = 0;
  size_t rows_per_call = 0;
};

Scorer::Scorer(Backend& backend, const ModelFolder& folder, int64_t outputs, DType compute, int64_t max_length,
               const Wishes& wishes, const HostNeeds& host, bool embeds)
    : parts_(std::make_unique<Parts>(backend, folder, outputs, compute, max_length, wishes, host, embeds)) {}

Scorer::~Scorer() = default;

size_t Scorer::planned_host_bytes() const { return parts_->planned_host_bytes; }

size_t Scorer::planned_device_bytes() const { return parts_->planned_device_bytes; }

size_t Scorer::rows_per_call() const { return parts_->rows_per_call; }

void Scorer::predict(std::span<const Example> rows, std::span<float> logits) {
  parts_->predictor->predict(rows, logits);
}

}  // namespace tightfit
