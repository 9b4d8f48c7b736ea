#include "model_files/model_digest.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/digest.h"
#include "base/error.h"
#include "io/safetensors_writer.h"

namespace tightfit {
namespace {

constexpr int64_t kMostSampledWeights = int64_t{1} << 25U;
constexpr int64_t kRun = int64_t{1} << 14U;

int64_t elements_of(const Parameter& parameter) { return TensorHeading{"", parameter.shape}.elements(); }

// Adds every `stride`th block of `kRun` values of a parameter.
void add_values(const Model& model, const WeightSource& source, size_t index, int64_t stride, Digest& digest) {
  const int64_t size = elements_of(model.parameters[index]);
  std::vector<float> run;
  for (int64_t first = 0; first < size; first += kRun * stride) {
    run.resize(std::min(kRun, size - first));
    source.read(index, first, run);
    digest.add<float>(run);
  }
}

std::string digest_with_stride(const ModelFolder& folder, const Model& model, const WeightSource* source,
                               int64_t stride) {
  Digest digest;
  Json config = folder.config.json();
  for (const char* key : {"_name_or_path", "transformers_version"}) config.erase(key);
  digest.add(config.dump());
  for (size_t index = 0; source != nullptr && index < model.parameters.size(); ++index) {
    if (source->is_stored(index)) add_values(model, *source, index, stride, digest);
  }
  return digest.hex();
}

}  // namespace

std::string model_digest(const ModelFolder& folder, const Model& model, const WeightSource* source) {
  return digest_with_stride(folder, model, source, 1);
}

std::string sampled_model_digest(const ModelFolder& folder, const Model& model, const WeightSource* source) {
  int64_t total = 0;
  for (const Parameter& parameter : model.parameters) total += elements_of(parameter);
  return digest_with_stride(folder, model, source, 1 + total / kMostSampledWeights);
}

std::string base_digest(const Model& model, const WeightSource& source) {
  std::map<std::string, size_t> by_name;
  for (size_t index = 0; index < model.parameters.size(); ++index) {
    const Parameter& parameter = model.parameters[index];
    if (parameter.origin == Origin::pretrained && !source.differs_from_base(index))
      by_name.emplace(parameter.name, index);
  }
  Digest digest;
  for (const auto& [name, index] : by_name) add_values(model, source, index, 1, digest);
  return digest.hex();
}

void require_own_base(const ModelFolder& folder, const Model& model, const WeightSource& source) {
  const std::string recorded = folder.adapter ? folder.config.object("tightfit").text("base_digest", "") : "";
  // A base model that tightfit trained has a record too, but no digest in it.
  if (recorded.empty() || recorded == base_digest(model, source)) return;
  refuse(
      "{}: this adapter was trained on other weights than those in {}.\nPass the model that it was trained on as "
      "--base-model, or use the run's merged model/ folder.",
      folder.adapter->path.string(), folder.path.string());
}

}  // namespace tightfit
