// This file says what an optimizer declares, and holds the parts that all update graphs share. The planner, the state
// store and the checkpoints follow from the declaration, so a new optimizer is one file and a line in optimizer.cpp.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/model.h"

namespace tightfit {

struct OptimizerOptions;

struct Optimizer {
  // An optimizer whose step depends on sums over a whole tensor reads a spilled tensor twice, a piece at a time.
  struct TwoPasses {
    Type sums;
    // (step inputs, the piece's state, sums) -> sums + the piece's
    Graph (*add_to_sums)(const OptimizerOptions& options, const Type& rates, const Parameter& piece);
    // (step inputs, key, the piece's state, the whole tensor's sums) -> the state, updated
    Graph (*update)(const OptimizerOptions& options, const Type& rates, const Parameter& piece);
  };

  std::string_view key;   // as --optimizer spells it
  std::string_view name;  // as messages spell it
  // What it keeps for each trained parameter, besides the weight and the gradient. Each starts as zeros.
  std::vector<StateKind> state;
  // (step inputs, key, each parameter's state) -> the state of each, updated
  // Each parameter is one of so many `shards`, which lie on as many devices.
  Graph (*update)(const OptimizerOptions& options, const Type& rates, std::span<const Parameter> parameters,
                  int64_t shards);
  // This is empty if each element's step depends on that element alone.
  std::optional<TwoPasses> two_passes;
};

const Optimizer& adamw();
const Optimizer& lamb();
const Optimizer& optimizer_named(std::string_view key);

struct OptimizerOptions {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0.01;
  double clip = 1;  // of the global norm; 0 is off
  const Optimizer* algorithm = &adamw();
  double average_decay = 0;  // of --ema; 0 keeps no average
};

// The rates have a matrix row for each stage, then one for each stage's B matrices of LoRA, and a last one for the
// head, which may share its stage with the body.
inline Type rates_type(const Model& model) {
  return Type::fixed(DType::f32, 2 * std::ssize(model.stages) + 1, op::kRateCount);
}
inline const Type kRatesLineType = Type::fixed(DType::i32, 1, 1);

// (total, each parameter's gradient) -> total + their squared norm
Graph squared_norm_graph(std::span<const Parameter> parameters);

// These are the first inputs of an update graph: the rates, the numbers of the stage's two rows and the head's in them,
// and the gradients' squared norm. The numbers are inputs, so that like stages share a graph whatever their rates.
class StepInputs {
 public:
  StepInputs(Graph& graph, const Optimizer& optimizer, const Type& rates);
  // Adds the parameter's `trained_state` as inputs, and gives those followed by its rates and the norm.
  std::vector<ValueId> add(const Parameter& parameter);

 private:
  Graph* graph_;
  std::vector<StateKind> state_;
  ValueId stage_rates_;
  ValueId lora_b_rates_;
  ValueId head_rates_;
  ValueId squared_norm_;
};

}  // namespace tightfit
