#include "train/weight_source.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "models/heads.h"

namespace tightfit {
namespace {

void refuse_further_layers(const ModelFolder& folder, const WeightFiles& files) {
  for (const std::string& name : folder.architecture->stored_names(folder.architecture->parameter_past_the_end())) {
    if (const StoredTensor* extra = files.find(name)) {
      refuse("{}: tensor \"{}\" is of a layer that {} does not have.\nUse the config that belongs to these weights.",
             extra->file.string(), name, folder.config.place());
    }
  }
}

}  // namespace

WeightSource::WeightSource(const ModelFolder& folder, const Model& model, Start start, uint64_t seed,
                           std::vector<float> output_bias)
    : files_(start == Start::random ? nullptr : std::make_unique<WeightFiles>(folder.path)),
      adapter_(files_ && folder.adapter ? folder.adapter->files : nullptr) {
  if (files_) refuse_further_layers(folder, *files_);
  const Key key = stream_key(seed, "init");
  for (const Parameter& parameter : model.parameters) {
    entries_.push_back({parameter, files_ ? locate(folder, parameter, start) : Stored{}, derive(key, parameter.name),
                        folder.architecture->init_deviation(parameter.name, model.init_deviation)});
  }
  const auto is_new_output_weight = [](const Entry& entry) {
    return entry.parameter.origin == Origin::output && entry.parameter.shape.size() == 2 &&
           entry.stored.tensor == nullptr;
  };
  if (std::ranges::any_of(entries_, is_new_output_weight)) output_bias_ = std::move(output_bias);
  if (!adapter_) return;
  for (Entry& entry : entries_) {
    if (entry.parameter.origin == Origin::head ||
        (entry.parameter.origin == Origin::output && entry.stored.tensor != nullptr))
      entry.merged = read_update(folder, entry.parameter);
  }
  refuse_unused_adapter_tensors(start);
}

// An adapter may have been made for a layer that we train whole, such as BERT's pooler.
std::optional<LowRankUpdate> WeightSource::read_update(const ModelFolder& folder, const Parameter& parameter) {
  if (parameter.shape.size() != 2) return std::nullopt;
  const Lora lora = folder.lora();
  for (const std::string& name : folder.architecture->stored_names(parameter.name)) {
    const StoredTensor* a = adapter_->find(kAdapterPrefix + factor_name(name, kLoraA));
    const StoredTensor* b = adapter_->find(kAdapterPrefix + factor_name(name, kLoraB));
    if (a == nullptr || b == nullptr || a->shape != std::vector{lora.rank, parameter.shape[1]} ||
        b->shape != std::vector{parameter.shape[0], lora.rank})
      continue;
    LowRankUpdate update{lora, std::vector<float>(lora.rank * parameter.shape[1]),
                         std::vector<float>(parameter.shape[0] * lora.rank)};
    adapter_->read(*a, 0, update.a);
    adapter_->read(*b, 0, update.b);
    used_.insert({a, b});
    return update;
  }
  return std::nullopt;
}

void WeightSource::refuse_unused_adapter_tensors(Start start) const {
  for (const std::string& name : adapter_->names()) {
    const StoredTensor* tensor = adapter_->find(name);
    // A language model's head has no part in a classifier.
    if (used_.contains(tensor) || name.find(".lm_head.") != std::string::npos) continue;
    // Training may replace the adapter's head with one of another shape.
    if (start != Start::trained && is_of_a_head(name)) continue;
    refuse(
        "{}: tensor {} adapts no linear layer of this model.\nCheck its base model, or merge it in PEFT with "
        "merge_and_unload().",
        tensor->file.string(), in_quotes(name));
  }
}

WeightSource::Stored WeightSource::locate(const ModelFolder& folder, const Parameter& parameter, Start start) {
  // An adapter need not cover every layer.
  const bool trains = start != Start::trained && start != Start::headless;
  const bool may_be_new = parameter.origin == Origin::adapter || (trains && parameter.origin != Origin::pretrained);
  for (const WeightFiles* files : std::initializer_list<const WeightFiles*>{adapter_.get(), files_.get()}) {
    if (files == nullptr) continue;
    for (const std::string& name : folder.architecture->stored_names(parameter.name)) {
      // PEFT unties a head that it saves, so that is no name for the embeddings.
      if (files == adapter_.get() && name.starts_with("lm_head.")) continue;
      const StoredTensor* stored = files->find(files == adapter_.get() ? kAdapterPrefix + name : name);
      if (stored == nullptr) continue;
      used_.insert(stored);
      const bool fits = stored->shape == parameter.shape;
      if (parameter.origin == Origin::output && (start == Start::relabelled || (may_be_new && !fits))) return {};
      if (!fits) {
        refuse("{}: tensor \"{}\" has the shape {}, and {} implies {}.\nUse the config that belongs to these weights.",
               stored->file.string(), name, stored->shape, folder.config.place(), parameter.shape);
      }
      // An empty read checks the tensor's type.
      files->read(*stored, 0, {});
      return {files, stored};
    }
  }
  if (may_be_new) return {};
  if (parameter.origin != Origin::pretrained) {
    refuse("{}: has no trained classifier (tensor \"{}\" is missing).\nFine-tune it first, with `tightfit train`.",
           folder.path.string(), parameter.name);
  }
  refuse(
      "{}: the weights lack the tensor \"{}\".\nUse the config that belongs to these weights, or download them again.",
      folder.path.string(), parameter.name);
}

bool WeightSource::has_trained_output() const {
  return std::ranges::none_of(entries_, [](const Entry& entry) {
    return entry.parameter.origin == Origin::output && entry.stored.tensor == nullptr;
  });
}

bool WeightSource::comes_from_adapter(size_t parameter) const {
  return adapter_ && entries_.at(parameter).stored.files == adapter_.get();
}

DType WeightSource::stored_dtype() const {
  std::map<DType, int64_t> elements = {{DType::f32, 0}};
  for (const Entry& entry : entries_) {
    if (entry.stored.tensor != nullptr) elements[entry.stored.tensor->dtype] += entry.parameter.type.elements({});
  }
  return std::ranges::max_element(elements, {}, &std::pair<const DType, int64_t>::second)->first;
}

void WeightSource::read(size_t parameter, int64_t first, std::span<float> out) const {
  const Entry& entry = entries_.at(parameter);
  if (!output_bias_.empty() && entry.parameter.origin == Origin::output && entry.parameter.shape.size() == 1) {
    std::ranges::copy(std::span(output_bias_).subspan(static_cast<size_t>(first), out.size()), out.begin());
  } else if (entry.stored.tensor != nullptr) {
    entry.stored.files->read(*entry.stored.tensor, first, out);
  } else if (entry.parameter.init == Init::uniform) {
    const double bound = 1 / std::sqrt(static_cast<double>(entry.parameter.type.width));
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = static_cast<float>(bound * (2 * uniform(entry.key, first + i) - 1));
  } else if (entry.parameter.init != Init::normal) {
    std::ranges::fill(out, entry.parameter.init == Init::ones ? 1.0F : 0.0F);
  } else {
    fill_normal(entry.key, static_cast<uint64_t>(first), entry.deviation, out);
    const int64_t width = entry.parameter.type.width;
    const int64_t zeros = entry.parameter.zero_line * width - first;
    const auto inside = [&](int64_t at) { return out.begin() + std::clamp<int64_t>(at, 0, std::ssize(out)); };
    std::fill(inside(zeros), inside(zeros + width), 0.0F);
  }
  if (entry.merged) entry.merged->add_to(first, out);
}

}  // namespace tightfit
