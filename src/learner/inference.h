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

// A trained sequence classifier, loaded once and called on any number of batches. Where the back end has ranks,
// all make the same calls.
class Inference {
 public:
  // Refuses a model that has no trained head of `outputs` logits. No row may be longer than `max_length`.
  // With an `embedding`, that stands for each row's logits. Throws `DoesNotFit` before it loads a weight.
  Inference(Backend& backend, const ModelFolder& folder, int64_t outputs, DType compute, int64_t max_length,
            const MemoryBudget& budget = {}, const HostNeeds& host = {},
            const std::optional<Embedding>& embedding = {});
  Inference(const Inference&) = delete;
  Inference& operator=(const Inference&) = delete;
  ~Inference();

  size_t planned_host_bytes() const;
  size_t planned_device_bytes() const;
  // How many rows a call should bring to keep the devices busy.
  size_t rows_per_call() const;
  // Fills `logits`, `outputs` for each row.
  void predict(std::span<const Example> rows, std::span<float> logits);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tightfit
