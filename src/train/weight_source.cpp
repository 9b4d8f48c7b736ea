#include "train/weight_source.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"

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

WeightSource::WeightSource(const ModelFolder& folder, const Model& model, Start start, uint64_t seed)
    : files_(start == Start::random ? nullptr : std::make_unique<WeightFiles>(folder.path)),
      deviation_(model.init_deviation) {
  if (files_) refuse_further_layers(folder, *files_);
  const Key key = stream_key(seed, "init");
  for (const Parameter& parameter : model.parameters) {
    entries_.push_back({parameter, files_ ? locate(folder, parameter, start) : nullptr, derive(key, parameter.name)});
  }
}

const StoredTensor* WeightSource::locate(const ModelFolder& folder, const Parameter& parameter, Start start) const {
  if (start == Start::relabelled && parameter.origin == Origin::output) return nullptr;
  const bool may_be_new = start != Start::trained && parameter.origin != Origin::pretrained;
  for (const std::string& name : folder.architecture->stored_names(parameter.name)) {
    const StoredTensor* stored = files_->find(name);
    if (stored == nullptr) continue;
    if (stored->shape == parameter.shape) {
      // An empty read checks the tensor's type.
      files_->read(*stored, 0, {});
      return stored;
    }
    if (may_be_new && parameter.origin == Origin::output) return nullptr;
    refuse("{}: tensor \"{}\" has the shape {}, and {} implies {}.\nUse the config that belongs to these weights.",
           stored->file.string(), name, stored->shape, folder.config.place(), parameter.shape);
  }
  if (may_be_new) return nullptr;
  if (parameter.origin != Origin::pretrained) {
    refuse("{}: has no trained classifier (tensor \"{}\" is missing).\nFine-tune it first, with `tightfit train`.",
           folder.path.string(), parameter.name);
  }
  refuse(
      "{}: the weights lack the tensor \"{}\".\nUse the config that belongs to these weights, or download them again.",
      folder.path.string(), parameter.name);
}

bool WeightSource::has_trained_output() const {
  return std::ranges::none_of(
      entries_, [](const Entry& entry) { return entry.parameter.origin == Origin::output && entry.stored == nullptr; });
}

void WeightSource::read(size_t parameter, int64_t first, std::span<float> out) const {
  const Entry& entry = entries_.at(parameter);
  if (entry.stored != nullptr) {
    files_->read(*entry.stored, first, out);
  } else if (entry.parameter.init != Init::normal) {
    std::ranges::fill(out, entry.parameter.init == Init::ones ? 1.0F : 0.0F);
  } else {
    fill_normal(entry.key, static_cast<uint64_t>(first), deviation_, out);
    const int64_t width = entry.parameter.type.width;
    const int64_t zeros = entry.parameter.zero_line * width - first;
    const auto inside = [&](int64_t at) { return out.begin() + std::clamp<int64_t>(at, 0, std::ssize(out)); };
    std::fill(inside(zeros), inside(zeros + width), 0.0F);
  }
}

}  // namespace tightfit
