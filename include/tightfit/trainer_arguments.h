// Translates the arguments of Transformers' Trainer, so that a front end can answer one with the option to use.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tightfit {

struct TrainerArgument {
  std::string_view name;    // with underscores, such as "num_train_epochs"
  std::string_view option;  // without its dashes, such as "epochs"; empty if there is none
  std::string_view remark;  // whole sentences on what differs, or empty
};

std::span<const TrainerArgument> trainer_arguments();

// Says what to write in place of the unknown option `typed`: the option for a Trainer argument, the one with the
// closest spelling, or else `otherwise`. `known` holds flags such as "--batch-size", or keys such as "batch_size".
std::string advice_on_option(std::string_view typed, std::span<const std::string> known, std::string_view otherwise);

}  // namespace tightfit
