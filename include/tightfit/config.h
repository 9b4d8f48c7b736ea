#pragma once

#include <span>
#include <string>

#include "tightfit/options.h"

namespace tightfit {

// --config: the options in a JSON file, such as a run's `config.json`. Its keys are the flags' names, with dashes or
// underscores. The fields of `flags` that `given` names, as in "max-length", win over the file's own and over any
// others there that they would contradict. A Hub name is left as it is, for the caller to replace with a folder.
TrainOptions read_config(const std::string& file, TrainOptions flags = {}, std::span<const std::string> given = {});

}  // namespace tightfit
