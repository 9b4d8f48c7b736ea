#include "data/labels/label_scheme.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/class_names.h"

namespace tightfit {

std::optional<TaskKind> task_named(std::string_view name) {
  const auto* const found = std::ranges::find(kTaskNames, name);
  if (found == kTaskNames.end()) return std::nullopt;
  return static_cast<TaskKind>(found - kTaskNames.begin());
}

std::vector<std::string> LabelScheme::table_columns() const {
  if (!tag_column.empty()) return {tag_column};
  return list_column.empty() ? columns : std::vector{list_column};
}

bool LabelScheme::is_zero_and_one() const {
  if (task != TaskKind::binary) return false;
  const auto [low, high] = std::minmax({class_key(classes[0]), class_key(classes[1])});
  return low == "0" && high == "1";
}

std::vector<std::string> LabelScheme::output_names() const {
  if (has_one_class() || tags_words()) return classes;
  // A model that gives embeddings has an empty scheme.
  if (task == TaskKind::binary && !classes.empty() && class_key(classes[1]) != "1") return {classes[1]};
  return columns;
}

std::string LabelScheme::description() const {
  if (task == TaskKind::binary && positive_is_open) {
    return fmt::format("binary on {}, with the classes {}; the second is taken as the positive one",
                       quoted_list(columns), quoted_list(classes));
  }
  if (task == TaskKind::binary) {
    return fmt::format("binary on {}; the positive class is {}", quoted_list(columns), in_quotes(classes[1]));
  }
  if (task == TaskKind::multiclass)
    return fmt::format("multiclass, {} classes: {}", classes.size(), quoted_list(classes));
  if (tags_words()) return fmt::format("tokens, {} tags: {}", classes.size(), quoted_list(classes));
  if (task == TaskKind::choice) return "a choice among " + quoted_list(choices);
  if (ranks() && !group.empty())
    return fmt::format("ranking by {}, within each {}", quoted_list(columns), in_quotes(group));
  const std::string scale = transform == LabelTransform::none ? "" : fmt::format("{} of ", name_of(transform));
  std::string origin = list_column.empty() ? "" : ", from the lists in " + in_quotes(list_column);
  if (!tag_column.empty()) origin = ", the tags in " + in_quotes(tag_column);
  return fmt::format("{} on {}{}{}", name_of(task), scale, quoted_list(columns), origin);
}

std::string LabelScheme::positive_name() const {
  return task == TaskKind::binary && classes.size() == 2 && !positive_is_open ? classes[1] : "";
}

size_t LabelScheme::place_of_positive(const std::string& name) const {
  if (const std::optional<size_t> place = ClassIndex(classes).find(name)) return *place;
  refuse("--positive: {} is not a class.\nThe classes are {}.", in_quotes(name), quoted_list(classes));
}

const std::string* LabelScheme::numbered_class(std::optional<double> number) const {
  const bool is_known =
      number >= 0.0 && number < static_cast<double>(numbered_classes.size()) && *number == std::floor(*number);
  return is_known ? &numbered_classes[static_cast<size_t>(*number)] : nullptr;
}

}  // namespace tightfit
