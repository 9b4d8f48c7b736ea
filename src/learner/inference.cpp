#include "learner/inference.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/system.h"
#include "graph/four_bit_weights.h"
#include "graph/integer_products.h"
#include "learner/batch_runner.h"
#include "learner/capped_answers.h"
#include "learner/plan_wording.h"
#include "learner/state_store.h"
#include "model_files/four_bit_matrices.h"
#include "model_files/model_digest.h"
#include "plan/common_plan.h"
#include "plan/planner.h"
#include "ranks/ranks.h"
#include "tightfit/errors.h"

namespace tightfit {
namespace {

// This is a few seconds' work for a large model on a CPU.
constexpr size_t kLeastRowsPerCall = 128;
// A call's last micro-batch is padded to a whole one, so a call brings enough rows of usual lengths for several.
constexpr int64_t kTokensPerRowOfACall = 8;
// At most this many pooled vectors wait for an embedding's further steps.
constexpr size_t kRowsPerPooling = 1024;

bool has_steps(const std::optional<Embedding>& embedding, const Architecture& architecture) {
  return embedding &&
         (embedding->times_root_of_length || !embedding->steps.empty() || embedding->width != architecture.width());
}

HostNeeds with_steps(HostNeeds host, const std::optional<Embedding>& embedding, const Architecture& architecture) {
  if (has_steps(embedding, architecture)) {
    host.beside.push_back({"the layers after the pooling",
                           embedding->weight_bytes() + kRowsPerPooling * architecture.width() * sizeof(float)});
  }
  return host;
}

}  // namespace

// Holds what can be had without the weight files.
struct PlannedModel {
  PlannedModel(Backend& backend, const ModelFolder& folder, const InferenceHead& head, DType compute,
               int64_t max_length, const MemoryBudget& budget, HostNeeds host)
      : architecture(folder.architecture),
        pooling(head.embedding ? head.embedding->pooling : architecture->classifier().pooling),
        job{.compute = compute,
            .workload = {.longest_row = max_length},
            .budget = budget,
            .host = with_steps(std::move(host), head.embedding, *architecture)},
        four_bits(folder),
        capped(CappedAnswers::of(folder)),
        model(fastest_model(backend, {.outputs = capped ? capped->words() : head.outputs,
                                      .pooling = pooling,
                                      .compute = activations_for(compute),
                                      .lora = folder.lora(),
                                      .head = architecture->classifier().head,
                                      .embeds = head.embedding.has_value(),
                                      .scored = head.scored})) {}

  Plan make_plan(Backend& backend) {
    quantise_products(model, job.compute);
    job.prediction = &model;
    return make_common_plan(job, backend);
  }

  // A device gets the whole embedding table if that leaves room for every block. Otherwise, as on the CPU, the
  // vocabulary is empty, and each batch's embeddings come from the file.
  Model fastest_model(Backend& backend, ModelOptions options) {
    if (backend.traits().asynchronous) {
      vocabulary.resize(architecture->vocabulary_size());
      std::iota(vocabulary.begin(), vocabulary.end(), 0);
      options.vocabulary = vocabulary;
      Model whole = built(options);
      Job trial = job;
      trial.prediction = &whole;
      if (fits_without_streaming(trial, backend)) return whole;
    }
    options.vocabulary = vocabulary = {};
    return built(options);
  }

  Model built(const ModelOptions& options) const {
    Model whole = architecture->build(options);
    hold_in_four_bits(whole, four_bits);
    return whole;
  }

  std::shared_ptr<const Architecture> architecture;
  Pooling pooling;
  Job job;
  std::vector<int32_t> vocabulary;
  FourBitMatrices four_bits;
  std::optional<CappedAnswers> capped;
  Model model;
};

struct Inference::Parts : PlannedModel {
  Parts(Backend& backend, const ModelFolder& folder, const InferenceHead& head, DType compute, int64_t max_length,
        const MemoryBudget& budget, HostNeeds host)
      : PlannedModel(backend, folder, head, compute, max_length, budget, std::move(host)),
        source(capped ? capped->folder() : folder, model, head.embedding ? WeightInit::headless : WeightInit::trained,
               0),
        words(model, source, vocabulary) {
    if (Ranks* ranks = backend.ranks()) {
      ranks->require_same("the digest of --model", model_digest(folder, model, &source));
      ranks->require_same(
          "the precision, the outputs or --max-length",
          std::string(name_of(compute)) + ", " + std::to_string(head.outputs) + ", " + std::to_string(max_length));
      ranks->require_same("--pooling", std::string(name_of(pooling)));
      ranks->require_same("--quantize", four_bits.quantizes ? "nf4" : "none");
    }
    Plan plan = make_plan(backend);
    if (!plan.fits) throw DoesNotFit(refusal_of(plan, budget, {}));
    release_free_memory();
    planned_host_bytes = plan.host_bytes();
    planned_device_bytes = plan.bytes();
    const Traits traits = backend.traits();
    const int64_t tokens = traits.compiles ? traits.devices * plan.prediction_batches.limit.tokens : 0;
    rows_per_call = std::max<size_t>(kLeastRowsPerCall, tokens / kTokensPerRowOfACall);
    store.emplace(backend, model, source, words, Storage{.streamed = plan.streamed});
    predictor = std::make_unique<BatchRunner>(
        std::move(plan.prediction), plan.prediction_batches, backend, *store, *architecture,
        RowReading{.pooling = pooling, .joining = head.joining, .mirror = head.mirror}, words);
    if (has_steps(head.embedding, *architecture)) steps.emplace(*head.embedding);
  }

  WeightSource source;
  EmbeddingTable words;
  std::optional<StateStore> store;
  std::unique_ptr<BatchRunner> predictor;
  std::optional<EmbeddingSteps> steps;
  size_t planned_host_bytes = 0;
  size_t planned_device_bytes = 0;
  size_t rows_per_call = 0;
};

Inference::Inference(Backend& backend, const ModelFolder& folder, const InferenceHead& head, DType compute,
                     int64_t max_length, const MemoryBudget& budget, const HostNeeds& host)
    : parts_(std::make_unique<Parts>(backend, folder, head, compute, max_length, budget, host)) {}

Inference::~Inference() = default;

size_t Inference::plan_host_bytes(Backend& backend, const ModelFolder& folder, const InferenceHead& head, DType compute,
                                  int64_t max_length, const MemoryBudget& budget, const HostNeeds& host) {
  return PlannedModel(backend, folder, head, compute, max_length, budget, host).make_plan(backend).host_bytes();
}

size_t Inference::planned_host_bytes() const { return parts_->planned_host_bytes; }

size_t Inference::planned_device_bytes() const { return parts_->planned_device_bytes; }

size_t Inference::rows_per_call() const { return parts_->rows_per_call; }

void Inference::predict(std::span<const Example> rows, std::span<float> logits) {
  if (const std::optional<CappedAnswers>& capped = parts_->capped) {
    std::vector<float> of_words(rows.size() * capped->words());
    parts_->predictor->predict(rows, of_words);
    capped->apply(of_words, logits);
    return;
  }
  if (!parts_->steps || rows.empty()) {
    parts_->predictor->predict(rows, logits);
    return;
  }
  const auto width = static_cast<size_t>(parts_->architecture->width());
  const size_t outputs = logits.size() / rows.size();
  std::vector<float> pooled;
  for (size_t first = 0; first < rows.size(); first += kRowsPerPooling) {
    const auto some = rows.subspan(first, std::min(kRowsPerPooling, rows.size() - first));
    pooled.resize(some.size() * width);
    parts_->predictor->predict(some, pooled);
    for (size_t row = 0; row < some.size(); ++row) {
      parts_->steps->apply(std::span(pooled).subspan(row * width, width), some[row].ids.size(),
                           logits.subspan((first + row) * outputs, outputs));
    }
  }
}

}  // namespace tightfit
