#pragma once

#include <memory>

#include "models/architecture.h"

namespace tightfit {

// Each takes the config, and its classifier if that is not Transformers'.
std::unique_ptr<Architecture> read_bert(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_roberta(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_xlm_roberta(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_camembert(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_electra(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_distilbert(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_deberta(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_modernbert(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_esm(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_llama(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_mistral(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_qwen2(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_qwen3(const JsonFields& config, const std::optional<Classifier>& own);

}  // namespace tightfit
