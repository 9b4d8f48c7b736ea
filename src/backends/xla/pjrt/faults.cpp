#include "backends/xla/pjrt/faults.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit::pjrt {
namespace {

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> signs) {
  return std::ranges::any_of(signs, [&](std::string_view sign) { return text.find(sign) != std::string_view::npos; });
}

// libtpu notices by its lock file, or else when it opens a chip.
void fail_if_tpu_is_held(std::string_view text) {
  constexpr std::string_view kBeforePid = "in use by process with pid ";
  if (const size_t at = text.find(kBeforePid); at != std::string_view::npos) {
    const std::string_view rest = text.substr(at + kBeforePid.size());
    fail(
        "tpu: process {0} is using the TPU, and only one can.\nEnd it with `kill {0}`. In a notebook that has used "
        "JAX, PyTorch/XLA or TensorFlow, restart the kernel.",
        rest.substr(0, rest.find_first_not_of("0123456789")));
  }
  if (mentions_any(text, {"in use by another process", "Device or resource busy", "multi-process lockfile"})) {
    fail(
        "tpu: another process is using the TPU, and only one can.{}\nEnd it; `sudo lsof -w /dev/accel* /dev/vfio/*` "
        "names it. In a notebook that has used JAX, PyTorch/XLA or TensorFlow, restart the kernel.",
        first_lines(text));
  }
}

}  // namespace

std::string_view name_of(Platform platform) {
  constexpr std::array<std::string_view, 3> kNames = {"xla-cpu", "cuda", "tpu"};
  return kNames.at(static_cast<size_t>(platform));
}

std::string first_lines(std::string_view text) {
  constexpr int kMostLines = 4;
  constexpr size_t kLongestLine = 400;
  std::string kept;
  for (int lines = 0; lines < kMostLines && !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    kept += fmt::format("\n  {}{}", line.substr(0, kLongestLine), line.size() > kLongestLine ? "..." : "");
    ++lines;
  }
  return kept;
}

bool blames_device_memory(const Fault& fault) {
  const std::string text = ascii_lowercase(first_lines(fault.text));
  if (!fault.out_of_memory) return false;
  if (mentions_any(text, {"in memory space"})) return mentions_any(text, {"in memory space hbm"});
  return mentions_any(text, {"hbm", "out of memory", "allocat", "exceeds the base limit"}) &&
         !mentions_any(text, {"shared memory", "register", "vmem", "smem"});
}

std::string install_apart(std::string_view requirement) {
  return fmt::format("Run: pip install --target ~/xla-plugin '{}'\nThen set TIGHTFIT_PACKAGE_PATH to that folder.",
                     requirement);
}

void refuse_library(Platform platform, const Path& library, std::string_view what_is_wrong) {
  constexpr std::array<std::string_view, 3> kPackages = {"xla-cpu-pjrt", "jax-cuda12-plugin[with-cuda]", "libtpu"};
  refuse("{}: {}.\n{}", library.string(), what_is_wrong, install_apart(kPackages.at(static_cast<size_t>(platform))));
}

void fail_to_start(Platform platform, const Fault& fault) {
  if (platform == Platform::tpu) fail_if_tpu_is_held(fault.text);
  if (fault.out_of_memory) fail_on_device(platform, fault);
  fail("{}: the plugin cannot start.{}\nCheck the device and its driver. TIGHTFIT_PLUGIN_LOG=1 shows the plugin's log.",
       name_of(platform), first_lines(fault.text));
}

void fail_to_compile(Platform platform, const Fault& fault) {
  fail("{}: the compiler refused a program.{}\nPlease report this, with the files that --dump-stablehlo writes.",
       name_of(platform), first_lines(fault.text));
}

void fail_on_device(Platform platform, const Fault& fault) {
  if (fault.out_of_memory) {
    throw DoesNotFit(fmt::format("{}: a device is out of memory.{}\n{}", name_of(platform), first_lines(fault.text),
                                 kOutOfMemoryRemedy));
  }
  fail("{}: the plugin reported a fault.{}\nRun again with TIGHTFIT_PLUGIN_LOG=1 to see its log.", name_of(platform),
       first_lines(fault.text));
}

}  // namespace tightfit::pjrt
