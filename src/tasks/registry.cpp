#include "tasks/registry.h"

#include <array>

namespace tightfit {

std::shared_ptr<const Task> task_for(const LabelScheme& labels) {
  // They stand in the order of `TaskKind`.
  constexpr std::array kTasks = {binary_task,  multiclass_task, multilabel_task, regression_task,
                                 tagging_task, choice_task,     ranking_task};
  static_assert(kTasks.size() == kTaskNames.size());
  return kTasks.at(static_cast<size_t>(labels.task))(labels);
}

}  // namespace tightfit
