#include "learner/host_bounds.h"

#include <algorithm>

#include "data/files/converted_tables.h"

namespace tightfit {
namespace {

// The Python command takes this much while it downloads a model, before it starts the engine in its place.
constexpr size_t kLauncherBytes = 128 * kMebibyte;

}  // namespace

MemoryItems python_step() { return {{"the Python step", std::max(kLauncherBytes, conversion_bytes())}}; }

}  // namespace tightfit
