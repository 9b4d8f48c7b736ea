// `tightfit plan`, for people.
#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/sizes.h"
#include "base/wording.h"
#include "tightfit/results.h"

namespace tightfit {

std::string to_text(const PlanResult& result) {
  std::string text;
  const auto add_fact = [&](std::string_view name, std::string_view value) {
    text += fmt::format("{:12} {}\n", name, value);
  };
  add_fact("fits", result.fits ? "yes" : "no");
  add_fact("layout", result.layout);
  add_fact("micro-batch", result.micro_batch);
  add_fact("recompute", result.recompute);
  add_fact("steps", with_commas(result.steps));
  add_fact("tokens", with_commas(result.tokens));
  if (result.estimated_cycles) {
    add_fact("cycles",
             with_commas(*result.estimated_cycles) + " on each device: the compiler's estimate, not a timing");
  }

  size_t width = 0;
  for (const PlanResult::Item& item : result.items) width = std::max(width, item.name.size());
  const auto add_bytes = [&](std::string_view name, int64_t bytes) {
    text += fmt::format("  {:{}}  {:>10}\n", name, width, format_bytes(static_cast<size_t>(bytes)));
  };
  text += "\nMemory on the fullest device:\n";
  for (const PlanResult::Item& item : result.items) add_bytes(item.name, item.bytes);
  add_bytes("total", result.device_bytes);
  if (result.device_memory) add_bytes("limit", *result.device_memory);
  return text;
}

}  // namespace tightfit
