#include "backends/xla/pjrt/cache_context.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/variables.h"

namespace tightfit::pjrt {
namespace {

// Only libtpu's version names its build. A file's start holds any build id, and its end the sections' sizes.
// Its path and date are left out, since a notebook installs the same plugin anew for each session.
std::string library_identity(const Path& library) {
  constexpr uint64_t kSampleBytes = 4096;
  const InputFile file(library);
  std::string sample(std::min(file.size(), kSampleBytes), '\0');
  std::string identity = std::to_string(file.size());
  for (const uint64_t offset : {uint64_t{0}, file.size() - sample.size()}) {
    file.read_at(offset, std::as_writable_bytes(std::span(sample)));
    identity += sample;
  }
  return identity;
}

// The CPU plugin uses every instruction that this processor has.
std::string processor_features() {
  std::ifstream listing("/proc/cpuinfo");
  std::string features;
  for (std::string line; std::getline(listing, line) && !line.empty();) {
    if (line.starts_with("model") || line.starts_with("flags")) features += line;
  }
  return features;
}

}  // namespace

std::string cache_context(const Target& target, const Path& library) {
  const Description& devices = target.description;
  std::string context;
  for (const std::string& part :
       {library_identity(library), devices.plugin_version, devices.kind, std::to_string(devices.count),
        target.topology_name, target.compile_options, variable_text("XLA_FLAGS"), variable_text("LIBTPU_INIT_ARGS"),
        devices.platform == Platform::cpu ? processor_features() : ""}) {
    context += fmt::format("{}:{}", part.size(), part);
  }
  return context;
}

}  // namespace tightfit::pjrt
