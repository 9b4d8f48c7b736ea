// Runs a trained model, with no optimizer state.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "data/tokens/example.h"
#include "data/tokens/symmetry.h"
#include "learner/joined_loss.h"
#include "model_files/embedding.h"
#include "model_files/model_folder.h"
#include "plan/plan.h"

namespace tightfit {

// Says what a trained model is to compute.
struct InferenceHead {
  int64_t outputs = 1;
  Scored scored = Scored::rows;
  Joining joining = Joining::none;
  std::optional<Embedding> embedding;  // which is returned in place of logits
  Mirror mirror;
};

// It loads a classifier once, and is then called on any number of batches. Under MPI, every rank makes the
// same calls.
class Inference {
 public:
  // Refuses a model that has no such trained head. No sequence may be longer than `max_length`.
  // Throws `DoesNotFit` before it loads a weight.
  Inference(Backend& backend, const ModelFolder& folder, const InferenceHead& head, DType compute, int64_t max_length,
            const MemoryBudget& budget = {}, const HostNeeds& host = {});
  Inference(const Inference&) = delete;
  Inference& operator=(const Inference&) = delete;
  ~Inference();

  // Returns the host memory that it would take, or the least that it could if the budget is too small. It reads no
  // weights.
  static size_t plan_host_bytes(Backend& backend, const ModelFolder& folder, const InferenceHead& head, DType compute,
                                int64_t max_length, const MemoryBudget& budget, const HostNeeds& host);

  size_t planned_host_bytes() const;
  size_t planned_device_bytes() const;
  // A call should bring this many rows, to keep the devices busy.
  size_t rows_per_call() const;
  // Fills `logits` with each row's values.
  void predict(std::span<const Example> rows, std::span<float> logits);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tightfit
