// Finds a model's chat template, which the Python command has rendered, or which a run has recorded.
#pragma once

#include <string>

#include "base/files.h"
#include "base/json.h"
#include "data/tokens/prompting.h"

namespace tightfit {

// Returns the frame that the model's `config` records, or else that of the tokenizer's template. Refuses a tokenizer
// that has none.
ChatFrame chat_frame_for(const JsonFields& config, const Path& tokenizer_folder);
// Returns the template that lies in a file of its own, or "".
std::string chat_template_file_in(const Path& tokenizer_folder);

}  // namespace tightfit
