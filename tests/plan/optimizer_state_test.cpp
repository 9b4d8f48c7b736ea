// These tests give the planner and the store an optimizer that keeps one moment, where AdamW keeps two.
#include "learner/saved_state.h"
#include "tiny_run.h"

namespace tightfit {
namespace {

// It changes nothing but the gradient, which it clears.
Graph idle_update(const OptimizerOptions& options, const Type& rates, std::span<const Parameter> parameters,
                  int64_t /*shards*/) {
  Graph graph;
  StepInputs inputs(graph, *options.algorithm, rates);
  graph.add_input(kKeyType);
  for (const Parameter& parameter : parameters) {
    const std::vector<ValueId> state = inputs.add(parameter);
    const ValueId zeros = graph.apply(op::Zeros{parameter.state_type()}, {})[0];
    graph.outputs.insert(graph.outputs.end(), {state[0], zeros, state[2]});
  }
  return graph;
}

struct OptimizerState : testing::Test {
  Model model() const { return model_of(*run.folder().architecture, run.options, true); }
  MemoryItem moments() const { return plan_learner(*run.backend, *run.folder().architecture, run.options).items.at(2); }

  const Optimizer one_moment = {.name = "Idle", .state = {StateKind::first_moment}, .update = idle_update};
  TinyRun run{std::vector(4, 8)};
};

TEST_F(OptimizerState, ThePlanCountsWhatIsDeclared) {
  const MemoryItem two = moments();
  EXPECT_EQ(two.name, "AdamW moments");
  run.options.optimizer.algorithm = &one_moment;
  const MemoryItem one = moments();
  EXPECT_EQ(one.name, "Idle moments");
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
