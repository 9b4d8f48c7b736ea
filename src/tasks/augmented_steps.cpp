#include "tasks/augmented_steps.h"

#include <utility>

namespace tightfit {
namespace {

class AugmentedSteps final : public ChangedSteps {
 public:
  AugmentedSteps(std::unique_ptr<StepSource> inner, Mirror mirror, std::optional<Key> key)
      : ChangedSteps(std::move(inner)), mirror_(std::move(mirror)), key_(key) {}

  std::span<const Example> examples(std::span<const uint32_t> rows, int64_t epoch) override {
    Copies& copies = copies_of(rows, epoch, 4 * prior_logits().size());
    for (Example& row : copies.examples) {
      const bool is_turned = key_ && uniform(derive(*key_, static_cast<uint64_t>(epoch)), row.number) < 0.5;
      const Sequence form = row.sequences[is_turned ? 1 : 0];
      row.ids = is_turned ? row.ids.last(form.length) : row.ids.first(form.length);
      row.second_segment = form.second_segment;
      row.sequences = {};
      if (is_turned) turn(row, copies);
    }
    return copies.examples;
  }

 private:
  void turn(Example& row, Copies& copies) const {
    const auto apply = [&](std::span<const float>& values, void (Mirror::*change)(std::span<float>) const) {
      const std::span<float> own = copies.keep(values);
      (mirror_.*change)(own);
      values = own;
    };
    apply(row.targets, &Mirror::turn_targets);
    apply(row.target_weights, &Mirror::reorder);
    apply(row.teacher_logits, &Mirror::turn_logits);
    apply(row.teacher_shares, &Mirror::reorder);
  }

  Mirror mirror_;
  std::optional<Key> key_;
};

}  // namespace

std::unique_ptr<StepSource> one_form_of(std::unique_ptr<StepSource> steps, Mirror mirror, std::optional<Key> key) {
  return std::make_unique<AugmentedSteps>(std::move(steps), std::move(mirror), key);
}

}  // namespace tightfit
