// Chooses how a run is carried out: from its options and the memory, never from timings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optim/adamw.h"
#include "plan/batching.h"

namespace tightfit {

// What the user allows and asks for.
struct Wishes {
  std::optional<size_t> device_memory;
  std::optional<Sharding> layout;
  // The memory is all that a device has, so no more can be asked for, and a plan had better not fill it.
  bool memory_is_all = false;
};

struct Job {
  const Model* training;    // null for prediction alone
  const Model* prediction;  // the same parameters, without dropout
  LossKind loss;
  AdamWOptions optimizer;
  DType compute;
  Workload workload;
  Recipe recipe;  // the first to try
  Wishes wishes;
};

struct Plan {
  struct Item {
    std::string name;
    size_t bytes;
  };

  Recipe recipe;
  Batching training_batches;
  Batching prediction_batches;
  Program training;
  Program prediction;
  std::vector<Item> items;  // on the fullest device
  bool fits = true;

  size_t bytes() const;
};

// The fastest plan that fits, or else the smallest, which does not.
Plan make_plan(const Job& job, Backend& backend);

}  // namespace tightfit
