#pragma once

#include <array>
#include <limits>

#include "all_losses.h"
#include "tiny_run.h"

namespace tightfit {

// What makes a step's targets count unequally.
struct Weighing {
  bool weights;
  bool missing;
};

inline std::vector<Weighing> weighings_for(LossKind loss) {
  if (is_softmax(loss)) return {{false, false}, {true, false}};
  return {{false, false}, {true, false}, {false, true}, {true, true}};
}

// One row in five loses all its targets.
inline void weigh(TinyRun& run, Weighing weighing) {
  static constexpr std::array kFactors = {0.5F, 3.0F, 1.0F, 2.0F};
  for (Example& row : run.rows) {
    if (weighing.weights) {
      row.weight = static_cast<float>((row.number + 1) % 4);
      row.target_weights = std::span(kFactors).subspan(row.number % 2, 3);
    }
    for (uint32_t target = 0; weighing.missing && target < 3; ++target) {
      if (row.number % 5 == 4 || row.number % 4 == target)
        run.targets[row.number][target] = std::numeric_limits<float>::quiet_NaN();
    }
  }
}

// Of 17 rows: a step of 16, one of the last alone, and one of all with no weight. Then two rows' logits.
inline Outcome short_and_weightless_steps(const TinyRun& run) {
  std::vector<Example> weightless = run.rows;
  for (Example& row : weightless) row.weight = 0;
  LearnerOptions options = run.options;
  // A gradient can cancel to almost nothing, and Adam would then magnify the rounding that is left.
  options.optimizer.epsilon = 1e-4;
  Learner learner(*run.backend, run.folder(), options);
  Outcome outcome{.logits = std::vector<float>(2 * run.options.outputs)};
  const std::span<const Example> rows = run.rows;
  for (const auto step : {rows.first(16), rows.last(1), std::span<const Example>(weightless)}) {
    const StepResult result = learner.step(step, std::ssize(outcome.losses), 1e-3);
    outcome.losses.push_back(static_cast<float>(result.loss));
    outcome.norms.push_back(static_cast<float>(result.gradient_norm));
  }
  learner.predict(rows.first(2), outcome.logits);
  EXPECT_GT(outcome.norms[1], 0);
  EXPECT_EQ(outcome.losses[2], 0);
  EXPECT_EQ(outcome.norms[2], 0);
  return outcome;
}

}  // namespace tightfit
