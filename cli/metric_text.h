// Metrics as standard output has them without --json.
#pragma once

#include <string>

#include "tightfit/results.h"

namespace tightfit::cli {

std::string to_text(const TrainResult& result);
std::string to_text(const PassResult& result);

}  // namespace tightfit::cli
