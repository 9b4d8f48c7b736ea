#include "train/model_digest.h"

#include <algorithm>

#include "base/digest.h"
#include "io/safetensors_writer.h"

namespace tightfit {
namespace {

// Reading every weight of a large model could take minutes. Training changes nearly all of them, so a sample tells.
constexpr int64_t kMostSampledWeights = int64_t{1} << 25U;
constexpr int64_t kSampleRun = int64_t{1} << 14U;

}  // namespace

std::string model_digest(const ModelFolder& folder, const Model& model, const WeightSource* source) {
  Digest digest;
  Json config = folder.config.json();
  for (const char* key : {"_name_or_path", "transformers_version"}) config.erase(key);
  digest.add(config.dump());
  if (source == nullptr) return digest.hex();
  const auto size_of = [](const Parameter& parameter) { return TensorHeading{"", parameter.shape}.elements(); };
  int64_t total = 0;
  for (const Parameter& parameter : model.parameters) total += size_of(parameter);
  std::vector<float> run;
  for (size_t index = 0; index < model.parameters.size(); ++index) {
    const int64_t size = size_of(model.parameters[index]);
    for (int64_t first = 0; first < size && source->is_stored(index);
         first += kSampleRun * (1 + total / kMostSampledWeights)) {
      run.resize(std::min(kSampleRun, size - first));
      source->read(index, first, run);
      digest.add<float>(run);
    }
  }
  return digest.hex();
}

}  // namespace tightfit
