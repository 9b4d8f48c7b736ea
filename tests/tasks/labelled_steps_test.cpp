// Weights, missing targets and rates, against values that are worked out by hand.
#include "tasks/labelled_steps.h"

#include <limits>
#include <numeric>
#include <set>

#include "graph/loss_values.h"
#include "learner/target_weights.h"
#include "plan/schedule.h"
#include "tasks/best_constant.h"
#include "tasks/registry.h"
#include "weighing.h"

namespace tightfit {
namespace {

constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

// Rows of one token, with a label for each of the scheme's columns.
struct Labelled {
  Labelled(const LabelScheme& scheme, const std::vector<std::string>& cells)
      : rows(cells.size() / scheme.columns.size()) {
    LabelCells labels{.file = "t.csv", .columns = scheme.columns};
    for (const std::string& cell : cells) labels.cells.push_back(cell);
    labels.lines.resize(rows.size());
    std::iota(rows.begin(), rows.end(), 0);
    for (size_t row = 0; row < rows.size(); ++row) data.tokens.append({.ids = {5}, .second_segment = 1});
    data.targets = Targets(scheme);
    data.targets.append(labels);
  }

  double prior_loss(const LossSettings& settings) const {
    LabelledSteps steps(task_for(data.targets.scheme())->loss(settings).kind, settings, data, rows);
    return steps.prior_loss(steps.examples(rows, 0)).value_or(-1);
  }

  Dataset data{TokenStore(10)};
  std::vector<uint32_t> rows;
};

const LabelScheme kBinary{TaskKind::binary, {"y"}, {"0", "1"}};
const LabelScheme kThreeClasses{TaskKind::multiclass, {"y"}, {"a", "b", "c"}};
const LabelScheme kRegression{TaskKind::regression, {"y"}};

double entropy(const std::vector<double>& shares) {
  double sum = 0;
  for (const double share : shares) sum -= share * std::log(share);
  return sum;
}

TEST(LabelledSteps, ThePriorsLossIsThatOfTheWeightedMeanOrMedian) {
  Labelled yes_or_no(kBinary, {"0", "0", "0", "1"});
  EXPECT_NEAR(yes_or_no.prior_loss({}), entropy({0.75, 0.25}), 1e-6);
  EXPECT_NEAR(yes_or_no.prior_loss({.label_smoothing = 0.2}), entropy({0.7, 0.3}), 1e-6);
  yes_or_no.data.weights = {1, 0, 0, 4};
  EXPECT_NEAR(yes_or_no.prior_loss({}), entropy({0.2, 0.8}), 1e-6);
  EXPECT_NEAR(Labelled(kThreeClasses, {"a", "a", "a", "b"}).prior_loss({}), entropy({0.75, 0.25}), 1e-6);

  const Labelled numbers(kRegression, {"1", "2", "9"});
  EXPECT_NEAR(numbers.prior_loss({}), 38.0 / 3, 1e-5);
  EXPECT_NEAR(numbers.prior_loss({.name = "mae"}), 8.0 / 3, 1e-5);
  EXPECT_NEAR(numbers.prior_loss({.name = "huber"}), 7.0 / 3, 1e-5);
}

TEST(LabelledSteps, BalancedClassesHaveEvenOddsWhateverTheRowsWeigh) {
  const LossSettings balanced{.balances_classes = true};
  const LabelScheme two_labels{TaskKind::multilabel, {"u", "v"}};
  for (auto [table, classes] : {std::pair(Labelled(kBinary, {"0", "0.1", "0.3", "1"}), 2),
                                std::pair(Labelled(kThreeClasses, {"a", "b", "a", "c"}), 3),
                                std::pair(Labelled(two_labels, {"0", "1", "0", "1", "0", "0.5", "1", "1"}), 2)}) {
    EXPECT_NEAR(table.prior_loss(balanced), std::log(classes), 1e-6);
    table.data.weights = {1, 2, 7, 0.5};
    EXPECT_NEAR(table.prior_loss(balanced), std::log(classes), 1e-6);
  }
}

TEST(LabelledSteps, ClassWeightsComeFromTheTrainingRowsAlone) {
  const Labelled table(kBinary, {"0", "0", "0", "1", "1", "1"});
  const std::span rows = table.rows;
  LabelledSteps steps(LossKind::binary_cross_entropy, {.balances_classes = true}, table.data, rows.first(4));
  const std::span<const Example> no = steps.examples(rows.first(1), 0);
  const std::span<const Example> yes = steps.examples(rows.subspan(3, 1), 0);
  EXPECT_NEAR(weight_of(no), 2.0 / 3, 1e-6);
  EXPECT_NEAR(weight_of(yes), 2, 1e-6);
}

TEST(LabelledSteps, AStepWithNoWeightHasNoPriorLoss) {
  Labelled table(kBinary, {"0", "1"});
  table.data.weights = {0, 0};
  EXPECT_EQ(table.prior_loss({.balances_classes = true}), -1);
}

TEST(LabelledSteps, NoOtherConstantIsBetter) {
  for (const LossKind loss : kAllLosses) {
    TinyRun run(std::vector(17, 1));
    for (uint32_t row = 0; row < 12; ++row) std::ranges::copy(std::array{0.9F, 0.1F, 0.0F}, run.targets[row].begin());
    weigh(run, weighings_for(loss).back());
    const auto loss_at = [&](const std::vector<float>& logits) {
      std::array<float, 3> targets{};
      std::array<float, 3> weights{};
      std::array<float, 3> gradient{};
      double sum = 0;
      for (const Example& row : run.rows) {
        write_targets(row, targets);
        write_weights(row, 1, weights);
        sum += row_loss(loss, {logits, targets, weights}, gradient);
      }
      return sum;
    };
    const std::vector<float> best =
        best_constant(loss, 3, [&](const auto& visit) { std::ranges::for_each(run.rows, visit); });
    for (size_t output = 0; output < best.size(); ++output) {
      for (const float step : {-0.01F, 0.01F}) {
        std::vector<float> other = best;
        other[output] += step;
        EXPECT_LE(loss_at(best), loss_at(other) + 1e-6) << static_cast<int>(loss);
      }
    }
  }
}

TEST(MissingTargets, LeaveTheWeightedMeanOverThoseThatArePresent) {
  TinyRun run;
  run.options.loss = LossKind::squared_error;
  run.options.dropout = {0, 0};
  weigh(run, {.weights = true, .missing = true});
  Learner learner(*run.backend, run.folder(), run.options);
  std::vector<float> logits(run.rows.size() * 3);
  learner.predict(run.rows, logits);
  double sum = 0;
  double weight = 0;
  for (size_t cell = 0; cell < logits.size(); ++cell) {
    const Example& row = run.rows[cell / 3];
    if (std::isnan(row.targets[cell % 3])) continue;
    weight += row.weight * row.target_weights[cell % 3];
    sum += row.weight * row.target_weights[cell % 3] * std::pow(logits[cell] - row.targets[cell % 3], 2);
  }
  EXPECT_NEAR(learner.step(run.rows, 0, 0).loss, sum / weight, 1e-5);
}

TEST(MissingTargets, GiveTheirLogitNoGradient) {
  TinyRun run;
  for (std::vector<float>& targets : run.targets) targets[2] = kMissing;
  const std::vector<float> gradients = run.gradients().state;
  EXPECT_EQ(std::count(gradients.end() - 2 * run.hidden, gradients.end() - run.hidden, 0.0F), 0);
  EXPECT_EQ(std::count(gradients.end() - run.hidden, gradients.end(), 0.0F), run.hidden);

  for (std::vector<float>& targets : run.targets) std::ranges::fill(targets, kMissing);
  const Outcome none = run.gradients();
  EXPECT_EQ(none.losses[0], 0);
  EXPECT_EQ(none.norms[0], 0);
}

TEST(Rates, BlocksShareOneUpdateGraph) {
  TinyRun run;
  run.layers = 5;
  const Program program =
      training_program(model_of(*run.folder().architecture, run.options, true), run.options.loss, {}, {}, {});
  std::set<size_t> graphs;
  for (const Call& call : program.calls(Phase::update)) graphs.insert(call.graph);
  // A norm and an update each for the embeddings, the blocks and the head.
  EXPECT_EQ(graphs.size(), 6);
}

TEST(Rates, SpilledStateTakesTheSameOnes) {
  TinyRun run;
  run.options.layer_decay = 0.5;
  run.options.head_rate = 1e-2;
  const Outcome resident = run.train(2);
  const ScratchFolder spill;
  run.options.spill_folder = spill.path();
  expect_close(run.train(2), resident);
}

}  // namespace
}  // namespace tightfit
