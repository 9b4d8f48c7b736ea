#include "io/trainer_output.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <string>
#include <system_error>

#include "base/error.h"
#include "base/json.h"
#include "io/other_formats.h"

namespace tightfit {
namespace {

// A save that was interrupted may have none.
bool has_weights(const Path& folder) {
  const auto holds = [&](std::string_view name) { return is_present(folder / name); };
  return std::ranges::any_of(kWeightFileNames, holds) || holds("adapter_model.safetensors") ||
         holds("adapter_model.bin");
}

std::map<int64_t, Path> checkpoints_by_step(const Path& folder) {
  constexpr std::string_view kStart = "checkpoint-";
  std::map<int64_t, Path> checkpoints;
  std::error_code fault;
  for (std::filesystem::directory_iterator entry(folder, fault), end; entry != end; entry.increment(fault)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(kStart)) continue;
    int64_t step = 0;
    const char* last = std::to_address(name.end());
    const auto [stop, error] = std::from_chars(&name[kStart.size()], last, step);
    if (error == std::errc{} && stop == last && has_weights(entry->path())) checkpoints[step] = entry->path();
  }
  return checkpoints;
}

// Only the name counts, since the path is of the machine that trained. Empty if the state names none.
std::string best_named_in(const Path& folder) {
  try {
    const std::string path = JsonFields::load(folder / "trainer_state.json").text("best_model_checkpoint", "");
    return path.substr(path.find_last_of("/\\") + 1);
  } catch (const InputError&) {
    return "";
  }
}

}  // namespace

void refuse_trainer_output(const Path& folder) {
  const std::map<int64_t, Path> checkpoints = checkpoints_by_step(folder);
  if (checkpoints.empty()) return;
  const Path& latest = checkpoints.rbegin()->second;
  std::string best = best_named_in(latest);
  if (best.empty()) best = best_named_in(folder);
  const bool has_best = !best.empty() && has_weights(folder / best);
  refuse("{}: is a Trainer's output folder, and its models are in its checkpoint folders.\nPass {}, which is {}.",
         folder.string(), (has_best ? folder / best : latest).string(),
         has_best ? "the best by trainer_state.json" : "the latest");
}

}  // namespace tightfit
