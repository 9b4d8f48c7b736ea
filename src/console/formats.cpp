#include "console/formats.h"

#include <fmt/format.h>

#include <cmath>

#include "base/sizes.h"
#include "base/wording.h"

namespace tightfit {

std::string labelled(std::string_view label, std::string_view message) {
  std::string text = fmt::format("{}: ", label);
  const std::string next_line = '\n' + std::string(text.size(), ' ');
  for (size_t end = message.find('\n'); end != std::string_view::npos; end = message.find('\n')) {
    text += printable(message.substr(0, end)) + next_line;
    message.remove_prefix(end + 1);
  }
  return text + printable(message) + '\n';
}

std::string format_metrics(const Metrics& metrics) {
  if (!metrics.contains("loss")) return "no row has a label";
  const auto repeats = [&](double value, const char* twin) {
    return metrics.contains(twin) && metrics.at(twin) == value;
  };
  std::string text = fmt::format("loss {:.4f}", metrics.at("loss"));
  for (const auto& [name, value] : metrics) {
    if (name == "loss" || (name == "f1_micro" && repeats(value, "accuracy")) ||
        (name == "mcrmse" && repeats(value, "rmse")) || (name == "transformed_spearman" && repeats(value, "spearman")))
      continue;
    text += fmt::format("  {} {:.4f}", name == "average_precision" ? "ap" : name.c_str(), value);
  }
  return text;
}

std::string format_progress(const Progress& progress, size_t memory_bytes) {
  std::string line = fmt::format("{}  {} {}", progress.activity, progress.unit, with_commas(progress.done));
  if (progress.total > 0) line += "/" + with_commas(progress.total);
  if (progress.share) line += fmt::format("  {:.0f}%", std::floor(100 * *progress.share));
  if (progress.loss) line += fmt::format("  loss {:.4f}", *progress.loss);
  if (progress.seconds > 0 && progress.tokens > 0) {
    line += fmt::format("  {} tokens/s",
                        with_commas(std::llround(static_cast<double>(progress.tokens) / progress.seconds)));
  }
  line += "  " + format_bytes(memory_bytes);
  if (progress.total > progress.done && progress.done > 0) {
    const double to_go = static_cast<double>(progress.total - progress.done) / static_cast<double>(progress.done);
    line += fmt::format("  {} left", format_duration(progress.seconds * to_go));
  } else if (progress.share > 0.0 && progress.share < 1.0) {
    line += fmt::format("  {} left", format_duration(progress.seconds * (1 / *progress.share - 1)));
  }
  return line;
}

}  // namespace tightfit
