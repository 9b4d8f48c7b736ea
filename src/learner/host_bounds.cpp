#include "learner/host_bounds.h"

#include <algorithm>

#include "data/files/converted_tables.h"

namespace tightfit {
namespace {

// The Python command while it downloads a model, before it becomes the engine.
constexpr size_t kLauncherBytes = 128 * kMebibyte;
}  // namespace

MemoryItems python_step() { return {{"the Python step", std::max(kLauncherBytes, conversion_bytes())}}; }

}  // namespace tightfit
