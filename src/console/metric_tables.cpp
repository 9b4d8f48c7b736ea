#include "console/metric_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "base/figures.h"

namespace tightfit {
namespace {

using Names = std::vector<std::string>;

constexpr size_t kLeastFigureWidth = 8;

// A tuned score follows the plain one.
Names names_in(std::span<const Metrics* const> all, std::string_view first, std::span<const std::string> hidden) {
  Names names;
  for (const Metrics* metrics : all) {
    for (const auto& [name, value] : *metrics) {
      if (std::ranges::count(names, name) == 0 && std::ranges::count(hidden, name) == 0) names.push_back(name);
    }
  }
  std::ranges::sort(names, {}, [&](std::string_view name) {
    const bool is_tuned = name.starts_with("tuned_");
    if (is_tuned) name.remove_prefix(name.find('_') + 1);
    return std::tuple(name != first, name, is_tuned);
  });
  return names;
}

// Gives one metric's figure for each of `all`, in one format.
Names figures_of(std::span<const Metrics* const> all, const std::string& name) {
  std::vector<double> values;
  for (const Metrics* metrics : all) {
    if (metrics->contains(name)) values.push_back(metrics->at(name));
  }
  const FigureFormat format(values);
  Names figures;
  figures.reserve(all.size());
  for (const Metrics* metrics : all) {
    figures.push_back(!metrics->contains(name) ? "-"
                      : name == "support"      ? fmt::format("{:.0f}", metrics->at(name))
                                               : format(metrics->at(name)));
  }
  return figures;
}

size_t widest(std::span<const std::string> cells) {
  size_t width = kLeastFigureWidth;
  for (const std::string& cell : cells) width = std::max(width, cell.size());
  return width;
}

std::string table_of_sets(std::span<const ScoredSet> sets, std::string_view first,
                          std::span<const std::string> hidden) {
  std::vector<const Metrics*> all;
  Names titles;
  for (const ScoredSet& set : sets) {
    if (set.metrics.empty()) continue;
    all.push_back(&set.metrics);
    titles.emplace_back(set.title);
  }
  if (all.empty()) return "";
  const Names names = names_in(all, first, hidden);
  const auto line = [&](std::string_view name, const Names& cells) {
    std::string text = fmt::format("{:{}}", name, widest(names));
    for (size_t i = 0; i < cells.size(); ++i)
      text += fmt::format("  {:>{}}", cells[i], std::max(kLeastFigureWidth, titles[i].size()));
    return text + '\n';
  };
  std::string text = titles.front().empty() ? "" : line("metric", titles);
  for (const std::string& name : names) text += line(name, figures_of(all, name));
  return text;
}

// This puts y_2 before y_10.
Names keys_in_order(const MetricsByValue& entries) {
  Names keys;
  keys.reserve(entries.size());
  for (const auto& [key, metrics] : entries) keys.push_back(key);
  std::ranges::sort(keys, {}, [](std::string_view key) {
    return std::tuple(key.substr(0, key.find_last_not_of("0123456789") + 1), key.size(), key);
  });
  return keys;
}

// Gives a line for each entry. Its name comes last, so that a long one moves no column, and is quoted and escaped.
std::string table_of_entries(const MetricsByValue& entries, const Names& columns, std::string_view noun,
                             std::string_view title) {
  const Names keys = keys_in_order(entries);
  std::vector<const Metrics*> all(keys.size());
  std::ranges::transform(keys, all.begin(), [&](const std::string& key) { return &entries.at(key); });
  std::string heading;
  Names lines(keys.size());
  for (const std::string& column : columns) {
    const Names figures = figures_of(all, column);
    const size_t width = std::max(widest(figures), column.size());
    heading += fmt::format("{:>{}}  ", column, width);
    for (size_t i = 0; i < keys.size(); ++i) lines[i] += fmt::format("{:>{}}  ", figures[i], width);
  }
  std::string text = fmt::format("\n{}{}{}\n", heading, noun, title.empty() ? "" : fmt::format(" ({})", title));
  for (size_t i = 0; i < keys.size(); ++i) text += fmt::format("{}{:?}\n", lines[i], keys[i]);
  return text;
}

std::string table_by_target(const ScoredSet& set, std::span<const std::string> hidden) {
  if (set.by_target.empty()) return "";
  const Metrics& sample = set.by_target.begin()->second;
  // Only the types of a tagger's entities have a count.
  if (sample.contains("support")) {
    Names columns = {"precision", "recall"};
    for (const auto& [name, value] : sample) {
      if (name.starts_with('f') || name == "support") columns.push_back(name);
    }
    return table_of_entries(set.by_target, columns, "type", set.title);
  }
  Names columns = {"mse", "r2", "pearson", "spearman"};
  if (sample.contains("transformed_mse"))
    columns.insert(columns.end(), {"transformed_mse", "transformed_r2", "transformed_pearson", "transformed_spearman"});
  std::erase_if(columns, [&](const std::string& name) { return std::ranges::count(hidden, name) > 0; });
  return table_of_entries(set.by_target, columns, "target", set.title);
}

}  // namespace

std::string metric_tables(std::span<const ScoredSet> sets, std::string_view first,
                          std::span<const std::string> hidden) {
  std::string text = table_of_sets(sets, first, hidden);
  for (const ScoredSet& set : sets) text += table_by_target(set, hidden);
  for (const ScoredSet& set : sets) {
    std::vector<const Metrics*> all;
    all.reserve(set.by_value.size());
    for (const auto& [value, metrics] : set.by_value) all.push_back(&metrics);
    if (!all.empty()) text += table_of_entries(set.by_value, names_in(all, first, hidden), "value", set.title);
  }
  return text;
}

std::string to_text(const PassResult& result) {
  return metric_tables(std::array{ScoredSet{"", result.metrics, result.metrics_by_target, result.metrics_by}}, "",
                       result.hidden_metrics);
}

}  // namespace tightfit
