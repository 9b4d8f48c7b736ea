#pragma once

#include <cstdint>
#include <map>
#include <string>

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

// What `--json` prints.
std::string to_json(const TrainResult& result);
std::string to_json(const PassResult& result);

}  // namespace tightfit
