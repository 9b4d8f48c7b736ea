// Reads PEFT's folder for a LoRA adapter, and writes its config.
#pragma once

#include <memory>
#include <string>

#include "base/json.h"
#include "graph/lora.h"
#include "graph/model.h"
#include "io/weight_files.h"

namespace tightfit {

inline constexpr const char* kAdapterConfig = "adapter_config.json";
inline constexpr const char* kAdapterWeights = "adapter_model.safetensors";
// Our own file holds the labels and the pooling. Named config.json, it would make Transformers expect a whole model.
inline constexpr const char* kClassifierConfig = "classifier_config.json";
// PEFT starts every tensor's name with this.
inline constexpr const char* kAdapterPrefix = "base_model.model.";

bool is_adapter_folder(const Path& folder);

struct Adapter {
  // Refuses, by name, any of PEFT's options that changes the mathematics and is not implemented.
  explicit Adapter(const Path& folder);

  // Finds a tensor by its name in the model, or returns null.
  const StoredTensor* find(const std::string& name) const { return files->find(kAdapterPrefix + name); }

  Path path;
  std::string base_model;  // a Hub name or a folder
  std::string base_revision;
  std::string task_type;
  Lora lora;
  std::shared_ptr<const WeightFiles> files;
};

struct AdapterBase {
  std::string name;
  std::string revision;
};

// Makes the `adapter_config.json` of an adapter that holds these parameters, for a model that has `config`.
Json adapter_config(std::span<const Parameter> saved, const Lora& lora, const AdapterBase& base, const Json& config);

}  // namespace tightfit
