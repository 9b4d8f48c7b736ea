#include "backends/xla/discovery/device_name.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <span>
#include <vector>

#include "backends/xla/pjrt/faults.h"
#include "base/error.h"
#include "base/sizes.h"
#include "base/wording.h"

namespace tightfit {
namespace {

using pjrt::Platform;

constexpr int kMostDevices = 64;
constexpr std::array<TpuTarget, 6> kTpuTargets = {{
    {"tpu:v5e-8", "v5e:2x4", {2, 4, 1}, 16'128 * kMebibyte},
    {"tpu:v5e-1", "v5e:1x1", {1, 1, 1}, 16'128 * kMebibyte},
    {"tpu:v5e-16", "v5e:4x4", {2, 2, 1}, 16'128 * kMebibyte, 4},
    {"tpu:v5e-32", "v5e:4x8", {2, 2, 1}, 16'128 * kMebibyte, 8},
    {"tpu:v6e-1", "v6e:1x1", {1, 1, 1}, 32'000'000'000},
    {"tpu:v3-8", "v3:2x2x1", {2, 2, 1}, 15'872 * kMebibyte},
}};

// `others` says what else may be written.
template <class Target>
const Target& target_named(std::string_view text, std::span<const Target> targets, std::string_view what,
                           std::string_view others) {
  std::vector<std::string_view> names;
  for (const Target& target : targets) {
    if (target.name == ascii_lowercase(text)) return target;
    names.push_back(target.name);
  }
  refuse("--device: {} is not a known {}.\n{} tightfit plan also takes {}.", in_quotes(text), what, others,
         fmt::join(names, ", "));
}

int count_in(std::string_view text, std::string_view kind) {
  const std::string_view digits = text.substr(kind.size() + 1);
  int count = 0;
  const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), count);
  if (error == std::errc{} && stop == std::to_address(digits.end()) && count >= 1 && count <= kMostDevices)
    return count;
  // In PyTorch the number picks a GPU.
  const std::string_view picking = kind == "cuda" ? " CUDA_VISIBLE_DEVICES chooses which GPUs." : "";
  refuse("--device: in {}, what follows the colon is how many devices to use, from 1 to {}.\nWrite {}:1 for one.{}",
         in_quotes(text), kMostDevices, kind, picking);
}

[[noreturn]] void refuse_kind(std::string_view text, std::string_view kind) {
  const std::vector<std::string> kinds = {"auto", "cpu", "cuda", "tpu", "xla-cpu"};
  const std::string word = ascii_lowercase(kind);
  for (const GpuTarget& target : gpu_targets()) {
    if (target.name == "cuda:" + word)
      refuse(
          "--device: {} is a model of GPU, and not a device.\nWrite cuda to use this machine's, or {} to plan without "
          "one.",
          in_quotes(text), target.name);
  }
  // Other tools' names, which spelling alone would not lead to.
  const std::string meant = word == "gpu" ? "cuda" : word == "xla" ? "tpu" : closest_word(word, kinds);
  refuse("--device: {} is not one of auto, cpu, cuda[:N], tpu, xla-cpu[:N].\n{}", in_quotes(text),
         meant.empty() ? "tightfit devices lists what this machine has." : "Did you mean " + meant + "?");
}

}  // namespace

std::string_view DeviceName::kind() const {
  if (is_absent()) return tpu_target != nullptr ? tpu_target->name : gpu_target->name;
  return platform ? name_of(*platform) : "cpu";
}

DeviceName parse_device_name(std::string_view text) {
  if (text == "auto" || text == "cpu") return {.automatic = text == "auto"};
  const std::string_view kind = text.substr(0, text.find(':'));
  const bool alone = kind == text;
  if (text == "tpu") return {.platform = Platform::tpu};
  if (kind == "tpu") {
    return {.platform = Platform::tpu,
            .tpu_target =
                &target_named<TpuTarget>(text, kTpuTargets, "TPU", "Write tpu for all the chips of this machine.")};
  }
  if (kind == "xla-cpu") return {.platform = Platform::cpu, .count = alone ? 1 : count_in(text, kind)};
  if (kind != "cuda") refuse_kind(text, kind);
  if (std::ranges::any_of(text.substr(kind.size()), [](unsigned char letter) { return std::isalpha(letter) != 0; })) {
    return {.platform = Platform::cuda,
            .gpu_target = &target_named(text, gpu_targets(), "GPU",
                                        "Write cuda for all the GPUs of this machine, or cuda:1 for one.")};
  }
  return {.platform = Platform::cuda, .count = alone ? std::nullopt : std::optional(count_in(text, kind))};
}

std::string resolved_name(const DeviceName& name, const pjrt::Description& opened) {
  if (name.is_absent()) return std::string(name.kind());
  if (opened.platform == Platform::tpu) return "tpu";
  return fmt::format("{}:{}", name_of(opened.platform), opened.count);
}

}  // namespace tightfit
