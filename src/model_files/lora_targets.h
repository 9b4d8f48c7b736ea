// Checks --lora-targets against a model's layers.
#pragma once

#include <span>
#include <string>

#include "models/architecture.h"

namespace tightfit {

// Refuses a target that names no linear layer of the blocks, and lists those that there are.
void require_lora_targets(std::span<const std::string> targets, const Architecture& architecture);

}  // namespace tightfit
