#pragma once

#include <cstdint>

#include "train/loop/run_export.h"
#include "train/loop/run_parts.h"

namespace tightfit {

// Trains one fold, exports it, predicts with it and writes its outcome. False if --max-time stopped it; it is then
// exported and scored only if no other fold has finished.
bool run_fold(const RunParts& run, const RunExport& exporter, int32_t number, const Backend& backend);

}  // namespace tightfit
