// Recognises the `output_dir` of Transformers' Trainer, whose models lie in folders such as `checkpoint-500`.
#pragma once

#include "base/files.h"

namespace tightfit {

// Refuses such a folder, and names the checkpoint to use: the best by `trainer_state.json`, or else the latest.
void refuse_trainer_output(const Path& folder);

}  // namespace tightfit
