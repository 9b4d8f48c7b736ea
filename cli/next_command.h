// Suggests the command to run after `train` or `pretrain`.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <vector>
#include "tightfit/options.h"
#include "tightfit/results.h"

namespace tightfit::cli {

// `flags` are the words that the user typed after `command`. Those of the result are quoted for a shell.
std::vector<std::string> next_command(std::string_view command, std::span<const std::string> flags,
                                      const TrainOptions& options, const TrainResult& result);

}  // namespace tightfit::cli
