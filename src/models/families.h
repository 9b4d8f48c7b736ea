#pragma once

#include <memory>

#include "models/architecture.h"

namespace tightfit {

// Each takes the config, and whether its model type is that of an export which pools by the mean.
std::unique_ptr<Architecture> read_bert(const JsonFields& config, bool pools_mean);
std::unique_ptr<Architecture> read_roberta(const JsonFields& config, bool pools_mean);
std::unique_ptr<Architecture> read_xlm_roberta(const JsonFields& config, bool pools_mean);
std::unique_ptr<Architecture> read_llama(const JsonFields& config, bool pools_mean);
std::unique_ptr<Architecture> read_mistral(const JsonFields& config, bool pools_mean);
std::unique_ptr<Architecture> read_qwen2(const JsonFields& config, bool pools_mean);
std::unique_ptr<Architecture> read_qwen3(const JsonFields& config, bool pools_mean);

}  // namespace tightfit
