#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tightfit {

// By name. A metric that does not apply, or that the rows leave undefined, is absent.
using Metrics = std::map<std::string, double>;

struct TrainResult {
  Metrics metrics;       // on the validation rows, if there are any
  Metrics test_metrics;  // if the test table has labels
  int64_t steps = 0;
  int64_t tokens = 0;        // real tokens in training steps
  double train_seconds = 0;  // inside training steps
  int64_t peak_host_bytes = 0;
  int64_t compilations = 0;
  bool finished = false;
};

// Of one pass over a table: predicting, evaluating or tokenising.
struct PassResult {
  Metrics metrics;  // when evaluating
  int64_t rows = 0;
  int64_t tokens = 0;
  int64_t truncated_rows = 0;
  double seconds = 0;
  int64_t peak_host_bytes = 0;
};

// What a run would need, found without loading any weight.
struct PlanResult {
  struct Item {
    std::string name;
    int64_t bytes = 0;
  };

  bool fits = true;
  std::string refusal;  // when it does not fit: by how much, and what to change
  std::string layout;
  std::string micro_batch;  // in words
  std::string recompute;
  std::vector<Item> items;   // on the fullest device
  int64_t device_bytes = 0;  // their sum
  std::optional<int64_t> device_memory;
  int64_t steps = 0;
  int64_t tokens = 0;                       // real tokens in training steps
  std::optional<int64_t> estimated_cycles;  // for a TPU: the compiler's estimate for all the steps, on one device
  int64_t compilations = 0;
};

// What `--json` prints.
std::string to_json(const PlanResult& result);
std::string to_json(const TrainResult& result);
std::string to_json(const PassResult& result);

}  // namespace tightfit
