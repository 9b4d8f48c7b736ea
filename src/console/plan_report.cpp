// Describes a plan as the command prints it.

#include <fmt/format.h>

#include <string_view>

#include "base/arithmetic.h"
#include "base/sizes.h"
#include "base/wording.h"
#include "console/wrapping.h"
#include "tightfit/messages.h"
#include "tightfit/results.h"

namespace tightfit {

std::string to_text(const PlanResult& result) {
  std::string text;
  const auto add_fact = [&](std::string_view name, std::string_view value) {
    text += fact_line(name, value, output_width());
  };
  add_fact("fits", result.fits ? "yes" : "no");
  if (result.device_memory) add_fact("layout", result.layout);
  add_fact("schedule", result.schedule);
  if (!result.chosen_flags.empty()) add_fact("chosen", result.chosen_flags);
  add_fact("steps",
           fmt::format("{}, which train on {} in all", with_commas(result.steps), counted(result.tokens, "token")));
  if (result.estimated_cycles) {
    add_fact("cycles",
             with_commas(*result.estimated_cycles) + " on each device: the compiler's estimate, not a timing");
  }

  if (result.traffic_bytes && result.kernels && result.steps > 0) {
    add_fact("traffic", fmt::format("{} in {} kernels, for an average step on each device",
                                    format_bytes(static_cast<size_t>(*result.traffic_bytes / result.steps)),
                                    with_commas(*result.kernels / result.steps)));
  }

  const auto add_bytes = [&](std::string_view name, int64_t bytes) {
    text += fmt::format("  {:34}  {:>10}\n", name, format_bytes(static_cast<size_t>(bytes)));
  };
  if (result.device_memory) {
    text += "\nMemory on the fullest device:\n";
    for (const PlanResult::Item& item : result.items) add_bytes(item.name, item.bytes);
    add_bytes("total", result.device_bytes);
    add_bytes("limit", *result.device_memory);
  }
  text += "\nMemory on the host, at the peak:\n";
  for (const PlanResult::Item& item : result.host_items) add_bytes(item.name, item.bytes);
  add_bytes("total", result.host_bytes);
  add_bytes("budget", result.host_memory);
  // Rounded up, so that it can be passed to --memory.
  if (result.minimum_host_bytes) {
    text += fmt::format("  {:34}  {:>10}\n", "the smallest --memory that works",
                        fmt::format("{} MiB", divide_up(*result.minimum_host_bytes, kMebibyte)));
  }
  for (const PlanResult::Place& place : result.disk) {
    text += fmt::format("\nDisk needed in {}:\n", place.flag);
    for (const PlanResult::Item& item : place.items) add_bytes(item.name, item.bytes);
    add_bytes("total", place.bytes);
    add_bytes(place.bytes > place.free_bytes ? "free there, which is too little" : "free there", place.free_bytes);
  }
  return text;
}

}  // namespace tightfit
