#include "console/formats.h"

#include <fmt/format.h>

#include <cmath>

#include "base/figures.h"
#include "base/sizes.h"
#include "base/standard_error.h"
#include "base/wording.h"
#include "console/wrapping.h"
#include "tightfit/messages.h"

namespace tightfit {

namespace {

// A row of a table and a line of code would be spoilt by a break.
bool is_laid_out(std::string_view line) {
  return !line.empty() && (line.front() == ' ' || (line.front() >= 'a' && line.front() <= 'z')) && !line.ends_with('.');
}

// Bash and zsh read the escapes of `printable` inside $'...'.
std::string with_shell_escapes(std::string_view word) {
  std::string escaped;
  for (const char byte : word) {
    if (byte == '\\' || byte == '\'') escaped += '\\';
    escaped += byte;
  }
  return "$'" + printable(escaped) + "'";
}

}  // namespace

std::string labelled(std::string_view label, std::string_view message) {
  const std::optional<size_t> width = terminal_width(standard_error());
  const std::string margin(label.size() + 2, ' ');
  std::string text;
  for (size_t start = 0; start <= message.size();) {
    const std::string_view line = message.substr(start, message.find('\n', start) - start);
    const std::string whole = (start == 0 ? fmt::format("{}: ", label) : margin) + printable(line);
    text += (start > 0 && is_laid_out(line) ? whole : wrapped(whole, margin.size(), width)) + '\n';
    start += line.size() + 1;
  }
  return text;
}

std::string shell_word(const std::string& word) {
  return printable(word) == word ? for_a_shell(word) : with_shell_escapes(word);
}

std::string shell_path(const std::string& path) { return shell_word(path.starts_with('-') ? "./" + path : path); }

std::string format_metrics(const Metrics& metrics) {
  if (metrics.empty()) return "no row has a label";
  std::string text = metrics.contains("loss") ? "  loss " + format_figure(metrics.at("loss")) : "";
  for (const auto& [name, value] : metrics) {
    if (name != "loss") text += fmt::format("  {} {}", name, format_figure(value));
  }
  return text.substr(2);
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
