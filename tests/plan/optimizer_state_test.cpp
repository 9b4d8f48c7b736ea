// These tests give the planner and the store an optimizer that keeps one moment, where AdamW keeps two.
#include "learner/saved_state.h"
#include "tiny_run.h"

namespace tightfit {
namespace {

// This is AdamW with a second moment that starts as zeros in every step, and so is not kept.
Graph forgetful_update(const OptimizerOptions& options, const Type& rates, std::span<const Parameter> parameters,
                       int64_t /*shards*/) {
  Graph graph;
  StepInputs inputs(graph, *options.algorithm, rates);
  const ValueId key = graph.add_input(kKeyType);
  for (const Parameter& parameter : parameters) {
    std::vector<ValueId> operands = inputs.add(parameter);
    operands.insert(operands.begin() + 3, graph.apply(op::Zeros{parameter.state_type()}, {})[0]);
    operands.push_back(key);
    const auto updated = graph.apply(op::AdamW{options.beta1, 0, options.epsilon, false, 0}, operands);
    graph.outputs.insert(graph.outputs.end(), updated.begin(), updated.begin() + 3);
  }
  return graph;
}

struct OptimizerState : testing::Test {
  Model model() const { return model_of(*run.folder().architecture, run.options, true); }
  MemoryItem moments() const { return plan_learner(*run.backend, *run.folder().architecture, run.options).items.at(2); }

  const Optimizer one_moment = {.name = "Forgetful", .state = {StateKind::first_moment}, .update = forgetful_update};
  TinyRun run{std::vector(4, 8)};
};

TEST_F(OptimizerState, ThePlanCountsWhatIsDeclared) {
  const MemoryItem two = moments();
  EXPECT_EQ(two.name, "AdamW moments");
  run.options.optimizer.algorithm = &one_moment;
  const MemoryItem one = moments();
  EXPECT_EQ(one.name, "Forgetful moments");
  EXPECT_EQ(2 * one.bytes, two.bytes);
}

TEST_F(OptimizerState, CheckpointsAndTheSpillFileHoldWhatIsDeclared) {
  const Model two = model();
  run.options.optimizer.algorithm = &one_moment;
  const Model one = model();
  EXPECT_EQ(3 * saved_bytes(one, Saved::weights_and_moments), 2 * saved_bytes(two, Saved::weights_and_moments));
  EXPECT_EQ(4 * spill_bytes(one), 3 * spill_bytes(two));
}

}  // namespace
}  // namespace tightfit
