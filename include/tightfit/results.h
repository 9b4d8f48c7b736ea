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
  int64_t planned_host_bytes = 0;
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
  int64_t planned_host_bytes = 0;  // 0 when tokenising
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
  std::string schedule;     // those three, and whatever else sets the plan apart
  std::vector<Item> items;  // on the fullest device; for the cpu back end, the same as `host_items`
  int64_t device_bytes = 0;
  std::optional<int64_t> device_memory;
  std::vector<Item> host_items;  // at the process's peak
  int64_t host_bytes = 0;        // their sum
  int64_t host_memory = 0;       // the budget
  std::optional<int64_t> minimum_host_bytes;
  int64_t steps = 0;
  int64_t tokens = 0;                       // real tokens in training steps
  std::optional<int64_t> estimated_cycles;  // for a TPU: the compiler's estimate for all the steps, on one device
  int64_t compilations = 0;
};

// A few steps of a tiny model on a device, against the same steps in f32 on the CPU.
struct DeviceTrial {
  std::string precision;
  std::string layout;
  bool passed = false;
  double loss_difference = 0;  // the largest, as is the next
  double logit_difference = 0;
  double tolerance = 0;
  std::string fault;  // the error that ended it, if one did
};

// One encoder block's share of a training step: forward, backward and update.
struct BlockTiming {
  std::string precision;
  int64_t hidden = 0;
  int64_t rows = 0;  // over all the devices, as is the rate
  int64_t length = 0;
  double seconds = 0;
  double flops_per_second = 0;
};

// One kind of device. A text is empty where there is nothing to say.
struct DeviceReport {
  std::string name;  // as --device takes it
  std::string hardware;
  std::string plugin;         // its path
  std::string plugin_origin;  // its wheel, or the variable that names it
  std::string problem;        // what is lacking or went wrong, and the remedy

  bool usable = false;  // it could be opened, which gives these
  std::string details;
  int64_t count = 0;
  std::optional<int64_t> memory;  // of each device
  std::string precision;          // what "auto" gives
  std::string plugin_version;

  bool failed = false;  // in a check, which gives these
  std::vector<DeviceTrial> trials;
  std::optional<BlockTiming> block;
};

struct DevicesResult {
  std::string version;
  std::string system;
  std::string automatic;  // what --device auto takes
  std::vector<DeviceReport> devices;
  bool checked = false;
  bool passed = true;  // no device failed its check
};

// What the commands print.
std::string to_text(const PlanResult& result);
std::string to_text(const DevicesResult& result);

// What `--json` prints.
std::string to_json(const DevicesResult& result);
std::string to_json(const PlanResult& result);
std::string to_json(const TrainResult& result);
std::string to_json(const PassResult& result);

}  // namespace tightfit
