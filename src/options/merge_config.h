// Joins the options of a --config file with the flags beside it.
#pragma once

#include <span>
#include <string>

#include "tightfit/options.h"

namespace tightfit {

// The flags that `given` names win over the file's values, and over others there that they would contradict.
// `file.earlier_defaults` are worked out again where a flag changes what they followed from.
TrainOptions merge_config(TrainOptions file, bool is_a_runs, TrainOptions flags, std::span<const std::string> given);

}  // namespace tightfit
