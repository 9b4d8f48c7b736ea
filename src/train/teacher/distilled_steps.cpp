#include "train/teacher/distilled_steps.h"

#include <cmath>
#include <utility>

#include "learner/example_loss.h"
#include "learner/target_weights.h"

namespace tightfit {
namespace {

class DistilledSteps final : public ChangedSteps {
 public:
  DistilledSteps(std::unique_ptr<StepSource> inner, const Outputs& logits, const TeacherSettings& settings,
                 LossKind loss)
      : ChangedSteps(std::move(inner)),
        logits_(&logits),
        shares_(prior_logits().size(), static_cast<float>(settings.weight)),
        loss_(loss, settings.temperature),
        slopes_(shares_.size()) {}

  std::span<const Example> examples(std::span<const uint32_t> rows, int64_t epoch) override {
    Copies& copies = copies_of(rows, epoch, 4 * shares_.size());
    for (Example& row : copies.examples) {
      const std::span<float> teachers = copies.keep(logits_->row(row.number));
      inner().standardize(teachers);
      const std::span<float> shares = copies.keep(shares_);
      const std::span<float> targets = copies.keep(row.targets);
      const std::span<float> weights = copies.keep(row.target_weights);
      for (size_t i = 0; i < targets.size(); ++i) {
        if (!std::isnan(targets[i])) continue;
        // Any number will do, since it has no share. A NaN would take the teacher's weight away too.
        targets[i] = 0;
        shares[i] = 1;
        if (!weights.empty()) weights[i] = 1;
      }
      row.targets = targets;
      row.target_weights = weights;
      row.teacher_logits = teachers;
      row.teacher_shares = shares;
    }
    return copies.examples;
  }

  std::optional<double> prior_loss(std::span<const Example> step) const override {
    const double weight = weight_of(step);
    if (weight == 0) return std::nullopt;
    double sum = 0;
    for (const Example& row : step) sum += loss_.of(row, prior_logits(), 1 / weight, slopes_);
    return sum;
  }

 private:
  const Outputs* logits_;
  std::vector<float> shares_;
  mutable ExampleLoss loss_;
  mutable std::vector<float> slopes_;
};

}  // namespace

std::unique_ptr<StepSource> distilled(std::unique_ptr<StepSource> steps, const Outputs& logits,
                                      const TeacherSettings& settings, LossKind loss) {
  return std::make_unique<DistilledSteps>(std::move(steps), logits, settings, loss);
}

}  // namespace tightfit
