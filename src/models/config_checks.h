// Reads the values of a `config.json` that every family has, and refuses those that cannot be right.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "graph/ops/elementwise.h"

namespace tightfit {

// The default bound is far above any real model's sizes, and keeps their products from overflowing.
int64_t read_size(const JsonFields& config, std::string_view key, int64_t fallback, int64_t most = int64_t{1} << 24U);
float read_dropout(const JsonFields& config, std::string_view key, double fallback);
float read_positive(const JsonFields& config, std::string_view key, double fallback);
Activation read_activation(const JsonFields& config, std::string_view key, std::string_view fallback);
// Unlike a key that is absent, one that is null does not take Transformers' default.
bool is_set_to_null(const JsonFields& config, std::string_view key);

// Whether each layer attends within a window, if the config has `layer_types`.
std::optional<std::vector<bool>> read_sliding_layers(const JsonFields& config, int64_t layers);

void require_whole_heads(const JsonFields& config, int64_t hidden, int64_t heads);
[[noreturn]] void refuse_pad(const JsonFields& config, int64_t pad);
[[noreturn]] void refuse_option(const JsonFields& config, std::string_view key);
// For an option that changes the mathematics: refuses any value but `implemented`, given as JSON text.
void require_setting(const JsonFields& config, std::string_view key, std::string_view implemented);

}  // namespace tightfit
