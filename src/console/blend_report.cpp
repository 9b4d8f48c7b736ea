// Describes a blend as the command prints it.

#include <fmt/format.h>

#include <algorithm>

#include "base/wording.h"
#include "console/wrapping.h"
#include "tightfit/messages.h"
#include "tightfit/results.h"

namespace tightfit {
namespace {

using Words = std::vector<std::string>;

std::optional<double> found_in(const Metrics& metrics, const std::string& name) {
  return metrics.contains(name) ? std::optional(metrics.at(name)) : std::nullopt;
}

std::string score_table(const BlendResult& result) {
  const bool is_tuned = result.decisions.has_value();
  const size_t width = std::max<size_t>(result.metric.size(), 8);
  const auto row = [&](std::string_view weight, std::string_view plain, std::string_view score, std::string_view name) {
    return fmt::format("{:>6}  {}{:>{}}  {}\n", weight, is_tuned ? fmt::format("{:>{}}  ", plain, width) : "", score,
                       width, name);
  };
  const auto cell = [](std::optional<double> score) { return score ? fmt::format("{:.4f}", *score) : "-"; };
  std::string text = row("weight", result.metric, is_tuned ? "tuned" : result.metric, "run");
  for (const BlendResult::Run& run : result.runs)
    text += row(fmt::format("{:.3f}", run.weight), cell(run.plain_score), cell(run.score), printable(run.name));
  if (result.runs.size() > 1) {
    text += row("", cell(result.equal_plain_score), cell(result.equal_score), "their plain mean");
    if (!result.has_equal_weights)
      text += row("", cell(found_in(result.metrics, result.metric)), cell(result.score),
                  "the blend, on rows that its weights were not fitted to");
  }
  for (const auto& [metrics, table] : {std::pair(&result.valid_metrics, "--valid"), {&result.test_metrics, "--test"}}) {
    if (const std::optional<double> plain = found_in(*metrics, result.metric))
      text += row("", cell(plain), cell(is_tuned ? found_in(*metrics, "tuned_" + result.metric) : plain),
                  fmt::format("the blend, on {}", table));
  }
  return text;
}

}  // namespace

std::string to_text(const BlendResult& result) {
  const std::optional<size_t> width = output_width();
  const std::string out = shell_path(result.out);
  const std::string files = fact_line("files", result.out, width);
  if (!result.score) {
    return fact_line("score", "none, so compare the merged model with its runs on rows that none has seen", width) +
           files + next_line(Words{"tightfit evaluate", "--model", out, "--data FILE"}, width);
  }
  return score_table(result) + '\n' + (result.verdict.empty() ? "" : fact_line("verdict", result.verdict, width)) +
         files + next_line(Words{"tightfit predict", "--model", out, "--data FILE", "--out predictions.csv"}, width);
}

}  // namespace tightfit
