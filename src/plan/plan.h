#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optim/optimizer.h"
#include "plan/batching.h"

namespace tightfit {

struct MemoryItem {
  std::string name;
  size_t bytes;
};
using MemoryItems = std::vector<MemoryItem>;

size_t sum_of(const MemoryItems& items);

// The memory that a plan may use, and the layout if the user has chosen one.
struct MemoryBudget {
  std::optional<size_t> device_memory;
  std::optional<Sharding> layout;
  // The device memory is all that a device has, so no more can be asked for, and a plan had better not fill it.
  bool memory_is_all = false;
  std::optional<size_t> host_memory;
  bool host_memory_is_all = false;
};

// What the process holds that no plan can change.
struct HostNeeds {
  MemoryItems before;  // at the peak before any weight is loaded
  MemoryItems beside;  // at the peak after that
};

struct Job {
  const Model* training;    // null for prediction alone
  const Model* prediction;  // the same parameters, without dropout
  LossKind loss;
  OptimizerOptions optimizer;
  DType compute;
  Workload workload;
  Recipe recipe;  // the first to try
  MemoryBudget budget;
  HostNeeds host;
  std::optional<Recipe> precedent;  // of the run's earlier part, on the same devices; it is kept if it fits
};

struct Plan {
  Recipe recipe;
  Batching training_batches;
  Batching prediction_batches;
  Program training;
  Program prediction;
  std::vector<bool> streamed;  // by parameter: its state is in memory only around a call that reads it
  MemoryItems items;           // on the fullest device
  MemoryItems host_items;      // of the whole process, at its peak
  bool fits = true;
  std::string compilers_refusal;  // in its own words, if that is why the plan does not fit

  size_t bytes() const { return sum_of(items); }
  size_t host_bytes() const { return sum_of(host_items); }
};

}  // namespace tightfit
