#include "learner/plan_wording.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/arithmetic.h"
#include "base/sizes.h"
#include "base/wording.h"

namespace tightfit {
namespace {

// Rounds up, so that the flag is enough.
std::string as_flag_value(size_t bytes) {
  return fmt::format("{}MiB", divide_up(static_cast<int64_t>(bytes), kMebibyte));
}

std::string listed(const MemoryItems& items) {
  std::string text;
  for (const MemoryItem& item : items) text += fmt::format("  {:<34} {:>10}\n", item.name, format_bytes(item.bytes));
  return text;
}

std::string offered(const std::vector<Remedy>& remedies, size_t needed, std::optional<size_t> allowed) {
  std::string enough;
  std::string partial;
  for (const Remedy& remedy : remedies) {
    if (remedy.bytes >= needed) continue;
    (remedy.bytes <= allowed ? enough : partial) +=
        fmt::format("\n  {} ({}{}{})", remedy.flags, remedy.estimated ? "about " : "", format_bytes(remedy.bytes),
                    remedy.same_result ? ", same result" : "");
  }
  std::string text;
  if (!enough.empty()) text += fmt::format("It would fit with:{}\n", enough);
  if (!partial.empty()) text += fmt::format("It would need less, though still too much, with:{}\n", partial);
  return text;
}

std::string host_refusal(const Plan& plan, const MemoryBudget& budget, const std::vector<Remedy>& remedies) {
  const std::string text = fmt::format("this job needs at least {}, and {} {}.\n{}{}", format_bytes(plan.host_bytes()),
                                       budget.host_memory_is_all ? "this machine has only" : "--memory is",
                                       format_bytes(budget.host_memory.value_or(0)), listed(plan.host_items),
                                       offered(remedies, plan.host_bytes(), budget.host_memory));
  return text + fmt::format(
                    "With no other change, it runs with --memory {}. It needs less with fewer --threads, or a lower "
                    "--max-length.",
                    as_flag_value(plan.host_bytes()));
}

std::string device_remedies(const Plan& plan, const MemoryBudget& budget) {
  std::vector<std::string> ways;
  if (plan.recipe.layout.devices > 1 && plan.recipe.layout.sharding != Sharding::full)
    ways.emplace_back("--layout auto");
  if (plan.bytes() > budget.device_memory && !budget.memory_is_all) {
    ways.push_back(fmt::format("--device-memory {}, if the devices have that much", as_flag_value(plan.bytes())));
  }
  if (!plan.training.graphs.empty()) ways.emplace_back("more devices");
  ways.insert(ways.end(), {"a smaller model", "a lower --max-length", "--device cpu"});
  return fmt::format("Try {}.", fmt::join(ways, "; or "));
}

}  // namespace

std::string layout_in_words(const Plan& plan) { return std::string(name_of(plan.recipe.layout.sharding)); }

std::string micro_batch_in_words(const Plan& plan) {
  const Batching& batching = plan.training_batches;
  if (batching.shapes.empty()) return fmt::format("up to {}", counted(batching.limit.tokens, "token"));
  std::string text;
  for (auto shape = batching.shapes.begin(); shape != batching.shapes.end(); ++shape) {
    const int64_t lines = shape->tokens / shape->line_length;
    const bool is_last = shape + 1 == batching.shapes.end();
    text += !is_last && (shape + 1)->line_length == shape->line_length
                ? fmt::format("{} or ", lines)
                : fmt::format("{} of {} tokens{}", counted(lines, "packed sequence"), shape->line_length,
                              is_last ? "" : ", or ");
  }
  return text + " on each device";
}

std::string recompute_in_words(const Plan& plan) {
  const std::vector<Recompute>& policies = plan.recipe.recompute;
  // The first stage is the embeddings.
  const std::span later = std::span(policies).subspan(policies.size() > 1 ? 1 : 0);
  const auto whole = std::ranges::count(later, Recompute::everything);
  if (whole == std::ssize(later)) return "every block, from its input";
  const std::string rest = policies.back() == Recompute::nothing ? "nothing" : "norms and activations";
  return whole > 0 ? fmt::format("the first {}, and the others' {}", counted(whole, "block"), rest) : rest;
}

std::string schedule_in_words(const Plan& plan) {
  std::string text =
      fmt::format("micro-batches of {}; recomputes {}", micro_batch_in_words(plan), recompute_in_words(plan));
  if (plan.recipe.layout.devices > 1) text += "; " + layout_in_words(plan);
  if (plan.recipe.resident_stages > 1)
    text += fmt::format("; keeps the converted weights of {} between uses",
                        counted(static_cast<int64_t>(plan.recipe.resident_stages), "layer"));
  if (plan.recipe.streamed_blocks > 0) {
    text += fmt::format("; reads the frozen weights of {} from their files",
                        counted(static_cast<int64_t>(plan.recipe.streamed_blocks), "block"));
  }
  return plan.recipe.spills ? text + "; weights and optimizer state are on disk" : text;
}

bool lacks_host_memory(const Plan& plan, const MemoryBudget& budget) {
  const bool fits_device = !budget.device_memory || plan.bytes() <= *budget.device_memory;
  return fits_device && budget.host_memory && plan.host_bytes() > *budget.host_memory;
}

std::string refusal_of(const Plan& plan, const MemoryBudget& budget, const std::vector<Remedy>& remedies) {
  if (lacks_host_memory(plan, budget)) return host_refusal(plan, budget, remedies);
  std::string text =
      budget.device_memory && plan.bytes() > *budget.device_memory
          ? fmt::format("this job needs at least {} on each device, and may use {}.\n", format_bytes(plan.bytes()),
                        format_bytes(budget.device_memory.value_or(0)))
          : fmt::format(
                "the compiler finds even this job's smallest plan too big for a device.{}\nBeside its own "
                "working memory, that plan needs:\n",
                plan.compilers_refusal);
  return text + listed(plan.items) + offered(remedies, plan.bytes(), budget.device_memory) +
         device_remedies(plan, budget);
}

}  // namespace tightfit
