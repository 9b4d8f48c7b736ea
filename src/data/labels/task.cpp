#include "data/labels/task.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/wording.h"
#include "data/cells/class_names.h"

namespace tightfit {

std::optional<Task> task_named(std::string_view name) {
  const auto* const found = std::ranges::find(kTaskNames, name);
  if (found == kTaskNames.end()) return std::nullopt;
  return static_cast<Task>(found - kTaskNames.begin());
}

std::vector<std::string> LabelScheme::table_columns() const {
  if (!tag_column.empty()) return {tag_column};
  return list_column.empty() ? columns : std::vector{list_column};
}

bool LabelScheme::is_zero_and_one() const {
  if (task != Task::binary) return false;
  const auto [low, high] = std::minmax({class_key(classes[0]), class_key(classes[1])});
  return low == "0" && high == "1";
}

std::vector<std::string> LabelScheme::output_names() const {
  if (task == Task::multiclass) return classes;
  if (task == Task::binary && class_key(classes[1]) != "1") return {classes[1]};
  return columns;
}

std::string LabelScheme::description() const {
  if (task == Task::binary && positive_is_open) {
    return fmt::format("binary on {}, with the classes {}; the later is taken as the positive one",
                       quoted_list(columns), quoted_list(classes));
  }
  if (task == Task::binary) {
    return fmt::format("binary on {}; the positive class is {}", quoted_list(columns), in_quotes(classes[1]));
  }
  if (task == Task::multiclass) return fmt::format("multiclass, {} classes: {}", classes.size(), quoted_list(classes));
  const std::string scale = transform == LabelTransform::none ? "" : fmt::format("{} of ", name_of(transform));
  std::string origin = list_column.empty() ? "" : ", from the lists in " + in_quotes(list_column);
  if (!tag_column.empty()) origin = ", the tags in " + in_quotes(tag_column);
  return fmt::format("{} on {}{}{}", name_of(task), scale, quoted_list(columns), origin);
}

}  // namespace tightfit
