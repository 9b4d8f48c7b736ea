#include "metric_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <tuple>
#include <vector>

namespace tightfit::cli {
namespace {

constexpr size_t kLeastNameWidth = 23;
constexpr size_t kLeastFigureWidth = 10;

std::string listed(const Metrics& metrics, std::string_view prefix) {
  size_t width = kLeastNameWidth;
  for (const auto& [name, value] : metrics) width = std::max(width, prefix.size() + name.size());
  std::string text;
  for (const auto& [name, value] : metrics)
    text += fmt::format("{:{}} {:.4f}\n", std::string(prefix) + name, width, value);
  return text;
}

// A user's value is quoted, with its control characters escaped.
std::string listed(const MetricsByValue& by_value, std::string_view prefix) {
  std::string text;
  for (const auto& [value, metrics] : by_value) text += fmt::format("\nfor {:?}\n{}", value, listed(metrics, prefix));
  return text;
}

// So that y_2 comes before y_10.
std::vector<std::string> names_in_order(const MetricsByValue& by_target) {
  std::vector<std::string> names;
  names.reserve(by_target.size());
  for (const auto& [name, metrics] : by_target) names.push_back(name);
  std::ranges::sort(names, {}, [](std::string_view name) {
    return std::tuple(name.substr(0, name.find_last_not_of("0123456789") + 1), name.size(), name);
  });
  return names;
}

std::string figure(const Metrics& metrics, const std::string& name) {
  const auto found = metrics.find(name);
  if (found == metrics.end()) return "-";
  if (name == "support") return fmt::format("{:.0f}", found->second);
  return std::abs(found->second) < 1e5 ? fmt::format("{:.4f}", found->second) : fmt::format("{:.3e}", found->second);
}

// A line for each target. Its name comes last, so that a long one moves no column.
std::string table(const MetricsByValue& by_target, std::string_view prefix) {
  if (by_target.empty()) return "";
  std::vector<std::string> columns = {"mse", "r2", "pearson", "spearman"};
  if (by_target.begin()->second.contains("transformed_mse"))
    columns.insert(columns.end(), {"transformed_mse", "transformed_r2", "transformed_pearson", "transformed_spearman"});
  // Only the types of a tagger's entities have a count.
  const bool has_types = by_target.begin()->second.contains("support");
  if (has_types) {
    columns = {"precision", "recall"};
    for (const auto& [name, value] : by_target.begin()->second) {
      if (name.starts_with('f') || name == "support") columns.push_back(name);
    }
  }
  const auto line = [&](const auto& cell_of, const std::string& ending) {
    std::string text;
    for (const std::string& column : columns)
      text += fmt::format("{:>{}} ", cell_of(column), std::max(kLeastFigureWidth, column.size()));
    return fmt::format("{} {}\n", text, ending);
  };
  std::string text = '\n' + line([](const std::string& column) { return column; },
                                 fmt::format("{}{}", prefix, has_types ? "type" : "target"));
  for (const std::string& name : names_in_order(by_target)) {
    text +=
        line([&](const std::string& column) { return figure(by_target.at(name), column); }, fmt::format("{:?}", name));
  }
  return text;
}

}  // namespace

std::string to_text(const TrainResult& result) {
  return listed(result.metrics, "") + listed(result.valid_metrics, "valid_") + listed(result.test_metrics, "test_") +
         table(result.metrics_by_target, "") + table(result.valid_metrics_by_target, "valid_") +
         table(result.test_metrics_by_target, "test_") + listed(result.metrics_by, "") +
         listed(result.valid_metrics_by, "valid_") + listed(result.test_metrics_by, "test_");
}

std::string to_text(const PassResult& result) {
  return listed(result.metrics, "") + table(result.metrics_by_target, "") + listed(result.metrics_by, "");
}

}  // namespace tightfit::cli
