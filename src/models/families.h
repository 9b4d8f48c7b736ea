#pragma once

#include <memory>

#include "models/architecture.h"

namespace tightfit {

// Each takes the config, and the pooling that its model type implies.
std::unique_ptr<Architecture> read_bert(const JsonFields& config, Pooling pooling);
std::unique_ptr<Architecture> read_roberta(const JsonFields& config, Pooling pooling);
std::unique_ptr<Architecture> read_xlm_roberta(const JsonFields& config, Pooling pooling);

}  // namespace tightfit
