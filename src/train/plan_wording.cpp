#include "train/plan_wording.h"

#include <fmt/ranges.h>

#include <vector>

#include "base/arithmetic.h"
#include "base/sizes.h"
#include "base/wording.h"

namespace tightfit {
namespace {

constexpr int64_t kMebibyte = int64_t{1} << 20U;

std::string remedies(const Plan& plan, const Wishes& wishes) {
  std::vector<std::string> ways;
  if (plan.recipe.layout.devices > 1 && plan.recipe.layout.sharding != Sharding::full)
    ways.emplace_back("--layout auto");
  if (plan.bytes() > wishes.device_memory && !wishes.memory_is_all) {
    ways.push_back(fmt::format("--device-memory {}MiB, if the devices have that much",
                               divide_up(static_cast<int64_t>(plan.bytes()), kMebibyte)));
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
  const int64_t length = batching.lines.length;
  const std::string smaller =
      batching.shapes.size() > 1 ? fmt::format("{} or ", batching.shapes.front().tokens / length) : "";
  return fmt::format("{}{} of {} tokens on each device", smaller, counted(batching.limit.tokens / length, "line"),
                     length);
}

std::string recompute_in_words(const Plan& plan) {
  const Recompute policy = plan.recipe.recompute.back();
  if (policy == Recompute::everything) return "every block, from its input";
  return policy == Recompute::cheap ? "norms and activations" : "nothing";
}

std::string refusal_of(const Plan& plan, const Wishes& wishes) {
  std::string text = plan.bytes() > wishes.device_memory
                         ? fmt::format("this job needs at least {} on each device, and may use {}.\n",
                                       format_bytes(plan.bytes()), format_bytes(wishes.device_memory.value_or(0)))
                         : "the compiler finds even this job's smallest plan too big for a device. Beside its own "
                           "working memory, that plan needs:\n";
  for (const Plan::Item& item : plan.items)
    text += fmt::format("  {:<32} {:>10}\n", item.name, format_bytes(item.bytes));
  return text + remedies(plan, wishes);
}

}  // namespace tightfit
