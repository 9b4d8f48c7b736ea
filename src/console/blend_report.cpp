// Describes a blend as the command prints it.

#include <fmt/format.h>
#include "base/wording.h"
#include "tightfit/results.h"

namespace tightfit {

std::string to_text(const BlendResult& result) {
  const std::string out = printable(result.out);
  if (!result.score)
    return fmt::format(
        "The merged model is in {0}. It has no held-out score, so compare it with its runs on rows that none has "
        "seen:\n  tightfit evaluate --model {0} --data FILE\n",
        out);
  const auto line = [](std::optional<double> weight, std::optional<double> score, std::string_view name, size_t width) {
    return fmt::format("{:>6}  {:>{}}  {}\n", weight ? fmt::format("{:.3f}", *weight) : "",
                       score ? fmt::format("{:.4f}", *score) : "-", width, name);
  };
  const std::string heading = (result.decisions ? "tuned " : "") + result.metric;
  const size_t width = std::max<size_t>(heading.size(), 8);
  std::string text = fmt::format("weight  {:>{}}  run\n", heading, width);
  for (const auto& [name, weight, score] : result.runs) text += line(weight, score, printable(name), width);
  text += line({}, result.equal_score, "their plain mean", width) +
          line({}, result.score, "the blend, on rows that its weights were not fitted to", width);
  if (result.decisions && !result.decisions->used)
    text += line({}, result.decisions->plain, "the blend without tuning, which is what it uses", width);
  for (const auto& [metrics, table] : {std::pair(&result.valid_metrics, "--valid"), {&result.test_metrics, "--test"}}) {
    const std::string name = metrics->contains("tuned_" + result.metric) ? "tuned_" + result.metric : result.metric;
    if (metrics->contains(name)) text += line({}, metrics->at(name), fmt::format("the blend, on {}", table), width);
  }
  return text + fmt::format(
                    "\nThe blend is in {0}. To predict with it:\n  tightfit predict --model {0} --data FILE --out "
                    "predictions.csv\n",
                    out);
}

}  // namespace tightfit
