#pragma once

#include <span>
#include <string>

#include "tightfit/options.h"

namespace tightfit {

// Unsets what in `file` the `given` flags contradict. If a run `recorded` the file, that also goes for the defaults
// that it worked out from options which those flags change, so that they are worked out again.
void give_way(TrainOptions& file, bool recorded, const TrainOptions& flags, std::span<const std::string> given);

}  // namespace tightfit
