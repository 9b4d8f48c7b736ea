// Runs a trained model, with no optimizer state.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "data/tokens/example.h"
#include "model_files/embedding.h"
#include "model_files/model_folder.h"
#include "plan/plan.h"

namespace tightfit {

// It loads a sequence classifier once, and is then called on any number of batches. Under MPI, every rank makes the
// same calls.
class Inference {
 public:
  // Refuses a model that has no trained head of `outputs` logits. No row may be longer than `max_length`. Given an
  // `embedding`, it returns that in place of logits. Throws `DoesNotFit` before it loads a weight.
  Inference(Backend& backend, const ModelFolder& folder, int64_t outputs, DType compute, int64_t max_length,
            const MemoryBudget& budget = {}, const HostNeeds& host = {},
            const std::optional<Embedding>& embedding = {});
  Inference(const Inference&) = delete;
  Inference& operator=(const Inference&) = delete;
  ~Inference();

  size_t planned_host_bytes() const;
  size_t planned_device_bytes() const;
  // A call should bring this many rows, to keep the devices busy.
  size_t rows_per_call() const;
  // Fills `logits` with `outputs` values for each row.
  void predict(std::span<const Example> rows, std::span<float> logits);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tightfit
