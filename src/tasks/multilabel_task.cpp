// Implements multilabel classification, in which a row has any number of labels, and each label has a logit.
#include <memory>
#include <string>

#include "charts/target_charts.h"
#include "tasks/labelled_task.h"
#include "tasks/registry.h"

namespace tightfit {
namespace {

class MultilabelTask final : public LabelledTask {
 public:
  using LabelledTask::LabelledTask;

  std::string charts(const ScoredRows& set) const override { return roc_charts(set); }
};

}  // namespace

std::shared_ptr<const Task> multilabel_task(const LabelScheme& labels) {
  return std::make_shared<MultilabelTask>(labels);
}

}  // namespace tightfit
