#include "model_files/embedding.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "io/other_formats.h"
#include "io/weight_files.h"

namespace tightfit {
namespace {

using Floats = std::vector<float>;
using LoadedStep = std::function<void(Floats&)>;

// These are PyTorch's defaults, which sentence-transformers keeps.
constexpr double kLayerNormEpsilon = 1e-5;
constexpr double kLeastNorm = 1e-12;

Floats read_tensor(const Path& folder, std::string_view name, const std::vector<int64_t>& shape) {
  if (std::ranges::none_of(kWeightFileNames, [&](auto file) { return is_present(folder / file); }))
    refuse("{}: has no model.safetensors or pytorch_model.bin.\nDownload or save the model again.", folder.string());
  const WeightFiles files(folder);
  const StoredTensor* tensor = files.find(name);
  if (tensor == nullptr || tensor->shape != shape) {
    refuse("{}: has no tensor {:?} of the shape {}, which its config implies.\nDownload or save the model again.",
           folder.string(), name, shape);
  }
  Floats values(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
  files.read(*tensor, 0, values);
  return values;
}

double dot(std::span<const float> one, std::span<const float> other) {
  return std::transform_reduce(one.begin(), one.end(), other.begin(), 0.0);
}

Floats product(std::span<const float> matrix, std::span<const float> x) {
  Floats y(matrix.size() / x.size());
  for (size_t i = 0; i < y.size(); ++i) y[i] = static_cast<float>(dot(matrix.subspan(i * x.size(), x.size()), x));
  return y;
}

bool projects_residual(const Embedding::Dense& dense) { return dense.residual && dense.inputs != dense.outputs; }

LoadedStep load(const Embedding::Dense& dense) {
  const std::vector shape = {dense.outputs, dense.inputs};
  Floats weight = read_tensor(dense.folder, "linear.weight", shape);
  Floats bias = dense.bias ? read_tensor(dense.folder, "linear.bias", {dense.outputs}) : Floats(dense.outputs);
  Floats projection = projects_residual(dense) ? read_tensor(dense.folder, "residual.weight", shape) : Floats();
  return [activation = dense.activation, residual = dense.residual, weight = std::move(weight), bias = std::move(bias),
          projection = std::move(projection)](Floats& x) {
    Floats y = product(weight, x);
    if (!projection.empty()) x = product(projection, x);
    for (size_t i = 0; i < y.size(); ++i) y[i] = activation(y[i] + bias[i]) + (residual ? x[i] : 0);
    x = std::move(y);
  };
}

LoadedStep load(const Embedding::LayerNorm& norm) {
  return [weight = read_tensor(norm.folder, "norm.weight", {norm.width}),
          bias = read_tensor(norm.folder, "norm.bias", {norm.width})](Floats& x) {
    const auto count = static_cast<double>(x.size());
    const auto mean = static_cast<float>(std::accumulate(x.begin(), x.end(), 0.0) / count);
    for (float& value : x) value -= mean;
    const auto deviation = static_cast<float>(std::sqrt(dot(x, x) / count + kLayerNormEpsilon));
    for (size_t i = 0; i < x.size(); ++i) x[i] = x[i] / deviation * weight[i] + bias[i];
  };
}

LoadedStep load(const Embedding::Normalize& /*step*/) {
  return [](Floats& x) {
    const auto norm = static_cast<float>(std::max(std::sqrt(dot(x, x)), kLeastNorm));
    for (float& value : x) value /= norm;
  };
}

}  // namespace

size_t Embedding::weight_bytes() const {
  size_t weights = 0;
  for (const Step& step : steps) {
    if (const auto* dense = std::get_if<Dense>(&step))
      weights += dense->outputs * (1 + dense->inputs * (projects_residual(*dense) ? 2 : 1));
    if (const auto* norm = std::get_if<LayerNorm>(&step)) weights += 2 * norm->width;
  }
  return weights * sizeof(float);
}

EmbeddingSteps::EmbeddingSteps(const Embedding& embedding) : times_root_of_length_(embedding.times_root_of_length) {
  steps_.reserve(embedding.steps.size());
  for (const Embedding::Step& step : embedding.steps)
    steps_.push_back(std::visit([](const auto& kind) { return load(kind); }, step));
}

void EmbeddingSteps::apply(std::span<const float> pooled, size_t tokens, std::span<float> out) const {
  Floats x(pooled.begin(), pooled.end());
  if (times_root_of_length_) {
    for (float& value : x) value *= std::sqrt(static_cast<float>(tokens));
  }
  for (const LoadedStep& step : steps_) step(x);
  std::ranges::copy(std::span(x).first(out.size()), out.begin());
}

}  // namespace tightfit
