// Checks that a model's config and its tokenizer agree on the ids of the special tokens.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model_files/model_folder.h"

namespace tightfit {

// Returns the config's ids for a role such as "eos_token": one, several or none. RoBERTa always has a pad id.
std::vector<int32_t> configured_ids(const ModelFolder& model, std::string_view role);

// Says where they disagree and what follows, with the remedy on a second line. Reads the tokenizer.
std::optional<std::string> warning_of_special_ids(const ModelFolder& model, const Path& tokenizer_folder);

}  // namespace tightfit
