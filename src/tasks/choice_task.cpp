// Implements multiple choice. The model scores a row's text with each choice, and a softmax compares those scores.

#include "metrics/ranking.h"
#include "tasks/multiclass_task.h"
#include "tasks/registry.h"

namespace tightfit {
namespace {

class ChoiceTask final : public MulticlassTask {
 public:
  using MulticlassTask::MulticlassTask;

  TaskHead head() const override { return {.scored = Scored::choices, .joining = Joining::rivals}; }
  // The place of the right answer is not something to learn, so a place that never occurs is no fault.
  std::vector<std::string> warnings(const SplitTargets& /*targets*/) const override { return {}; }
  bool has_baseline() const override { return false; }
  std::string charts(const ScoredRows& /*set*/) const override { return ""; }
  std::string model_card(const CardFacts& facts) const override { return choice_card(facts); }

 private:
  std::vector<std::string> metric_names(const Targets& /*targets*/) const override { return RankingMetrics::names(); }

  Metrics metrics(const ScoredRows& set) const override {
    RankingMetrics ranking;
    std::vector<Candidate> choices(width());
    for (size_t row = 0; row < set.height(); ++row) {
      for (size_t i = 0; i < choices.size(); ++i)
        choices[i] = {set.logits(row)[i], static_cast<float>(set.label(row, i))};
      ranking.add(choices);
    }
    return ranking.mean();
  }
};

}  // namespace

std::shared_ptr<const Task> choice_task(const LabelScheme& labels) { return std::make_shared<ChoiceTask>(labels); }

}  // namespace tightfit
