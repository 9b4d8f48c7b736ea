#pragma once

#include <memory>

#include "models/architecture.h"

namespace tightfit {

// `text_model_of` leaves this key in the config of a text model that it has taken from beside a vision tower.
inline constexpr const char* kVisionKey = "vision_config";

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
std::unique_ptr<Architecture> read_mpnet(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_llama(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_mistral(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_qwen2(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_qwen3(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_gemma2(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_gemma3(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_phi3(const JsonFields& config, const std::optional<Classifier>& own);
std::unique_ptr<Architecture> read_gpt2(const JsonFields& config, const std::optional<Classifier>& own);

}  // namespace tightfit
