#include "metrics/hidden_metrics.h"

#include <algorithm>

#include "data/cells/label_cells.h"

namespace tightfit {
namespace {

// Quadratic weighted kappa needs at least three grades in a known order.
bool has_ordered_grades(const LabelScheme& labels) {
  if (labels.are_amounts())
    return labels.grades.empty() ||
           std::ranges::any_of(labels.grades, [](const auto& ends) { return ends[1] - ends[0] > 1; });
  return labels.classes.size() > 2 &&
         std::ranges::all_of(labels.classes, [](const std::string& name) { return parse_number(name).has_value(); });
}

}  // namespace

std::string_view twin_of_loss(const LabelScheme& labels) {
  if (!labels.are_amounts()) return "";
  return labels.transform == LabelTransform::none ? "mse" : "transformed_mse";
}

std::vector<std::string> metrics_to_hide(const LabelScheme& labels, std::string_view chosen) {
  std::vector<std::string> hidden;
  const auto hide_twin = [&](std::string_view twin, std::string_view usual) {
    hidden.emplace_back(chosen == twin ? usual : twin);
  };
  if (labels.are_amounts()) hide_twin("loss", twin_of_loss(labels));
  if (labels.are_amounts() && labels.outputs() == 1) hide_twin("mcrmse", "rmse");
  if (labels.transform != LabelTransform::none) hide_twin("transformed_spearman", "spearman");
  if (labels.task == TaskKind::multiclass) hide_twin("f1_micro", "accuracy");
  if (chosen != "qwk" && !has_ordered_grades(labels)) hidden.emplace_back("qwk");
  return hidden;
}

}  // namespace tightfit
