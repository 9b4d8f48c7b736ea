#include "model_files/weight_source.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/wording.h"
#include "io/four_bit_tensor.h"
#include "model_files/model_digest.h"
#include "model_files/model_purpose.h"
#include "models/heads.h"

namespace tightfit {
namespace {

bool has_two_classes(const ModelFolder& folder, const StoredTensor& layer) {
  const auto* names = folder.config.json()["id2label"].get_if<Json::Object>();
  const int64_t count = names != nullptr ? std::ssize(*names) : folder.config.integer("num_labels", 2);
  return count == 2 && !layer.shape.empty() && layer.shape[0] == 2;
}

// bitsandbytes turns GPT-2's matrices the usual way round.
bool is_transposed(const Parameter& parameter, const StoredTensor& stored) {
  return parameter.is_transposed_in_files && stored.four_bits == nullptr;
}

// The word table in the files lacks the rows that --add-tokens has added.
std::vector<int64_t> stored_shape(const ModelFolder& folder, const Parameter& parameter, const StoredTensor& stored) {
  if (parameter.name != folder.architecture->word_table_name())
    return is_transposed(parameter, stored) ? parameter.shape_in_files() : parameter.shape;
  return {folder.stored_vocabulary_size, parameter.shape[1]};
}

void refuse_further_layers(const ModelFolder& folder, const WeightFiles& files) {
  for (const std::string& name : folder.architecture->stored_names(folder.architecture->parameter_past_the_end())) {
    if (const StoredTensor* extra = files.find(name)) {
      refuse("{}: tensor \"{}\" is of a layer that {} does not have.\nUse the config that belongs to these weights.",
             extra->file.string(), name, folder.config.place());
    }
  }
}

}  // namespace

WeightSource::WeightSource(const ModelFolder& folder, const Model& model, WeightInit start, uint64_t seed,
                           OutputStart outputs)
    : files_(start == WeightInit::random ? nullptr : std::make_unique<WeightFiles>(folder.path)),
      adapter_(files_ && folder.adapter ? folder.adapter->files : nullptr),
      outputs_(std::move(outputs)) {
  if (!folder.word_rows.empty()) outputs_ = folder.word_rows;
  const bool scores_tokens = model.wires[model.logits.index].extent == Extent::tokens;
  if (start == WeightInit::trained) require_purpose(folder, scores_tokens ? Scored::tokens : Scored::rows);
  if (files_) refuse_further_layers(folder, *files_);
  const Key key = stream_key(seed, "init");
  for (const Parameter& parameter : model.parameters) {
    entries_.push_back({parameter, files_ ? locate(folder, parameter, start) : Stored{}, derive(key, parameter.name),
                        folder.architecture->init_deviation(parameter.name, model.init_deviation)});
  }
  if (!folder.new_tokens.empty()) start_new_tokens(folder, entries_[model.word_table.index]);
  if (!adapter_) return;
  for (Entry& entry : entries_) {
    if (entry.parameter.origin == Origin::head ||
        (entry.parameter.origin == Origin::output && entry.stored.tensor != nullptr))
      entry.merged = read_update(folder, entry);
  }
  refuse_unused_adapter_tensors(start);
  if (start == WeightInit::trained || start == WeightInit::headless) require_own_base(folder, model, *this);
}

// A new token starts at the mean of its old pieces. One that had none, such as a newline, starts as an average token.
void WeightSource::start_new_tokens(const ModelFolder& folder, Entry& table) {
  constexpr int64_t kTokensOfAnAverage = 4096;
  const int64_t width = table.parameter.shape[1];
  const int64_t stored = folder.stored_vocabulary_size;
  std::vector<float> piece_row(width);
  std::map<int64_t, std::vector<float>> rows;
  for (const NewToken& token : folder.new_tokens) {
    std::vector<int32_t> pieces = token.pieces;
    for (int64_t id = 0; token.pieces.empty() && id < stored; id += divide_up(stored, kTokensOfAnAverage))
      pieces.push_back(static_cast<int32_t>(id));
    std::vector<float>& row = rows[token.id] = std::vector<float>(width);
    for (const int32_t piece : pieces) {
      read_stored(table, piece * width, piece_row);
      for (int64_t i = 0; i < width; ++i) row[i] += piece_row[i] / static_cast<float>(pieces.size());
    }
  }
  table.new_rows = std::move(rows);
}

// An adapter may have been made for a layer that we train whole, such as BERT's pooler.
std::optional<LowRankUpdate> WeightSource::read_update(const ModelFolder& folder, const Entry& entry) {
  const Parameter& parameter = entry.parameter;
  if (parameter.shape.size() != 2) return std::nullopt;
  const int64_t height = entry.stored.tensor != nullptr ? entry.stored.tensor->shape[0] : parameter.shape[0];
  const Lora lora = folder.lora();
  for (const std::string& name : folder.architecture->stored_names(parameter.name)) {
    const StoredTensor* a = adapter_->find(kAdapterPrefix + factor_name(name, kLoraA));
    const StoredTensor* b = adapter_->find(kAdapterPrefix + factor_name(name, kLoraB));
    if (a == nullptr || b == nullptr || a->shape != std::vector{lora.rank, parameter.shape[1]} ||
        b->shape != std::vector{height, lora.rank})
      continue;
    LowRankUpdate update{lora, std::vector<float>(lora.rank * parameter.shape[1]),
                         std::vector<float>(height * lora.rank)};
    adapter_->read(*a, 0, update.a);
    adapter_->read(*b, 0, update.b);
    used_.insert({a, b});
    return update;
  }
  return std::nullopt;
}

void WeightSource::refuse_unused_adapter_tensors(WeightInit start) const {
  for (const std::string& name : adapter_->names()) {
    const StoredTensor* tensor = adapter_->find(name);
    // Neither a language model's head nor a vision tower has a part in a classifier of text.
    if (used_.contains(tensor) || name.find(".lm_head.") != std::string::npos ||
        name.find(".vision_tower.") != std::string::npos)
      continue;
    // Training may replace the adapter's head with one of another shape.
    if (start != WeightInit::trained && is_of_a_head(name)) continue;
    refuse(
        "{}: tensor {} adapts no linear layer that has an adapter here.\nCheck its base model and any --lora-targets, "
        "or merge it in PEFT with merge_and_unload().",
        tensor->file.string(), in_quotes(name));
  }
}

bool WeightSource::takes_output(const StoredTensor& stored, const Parameter& parameter) {
  if (stored.shape.size() != parameter.shape.size()) return false;
  if (parameter.shape.size() == 2) {
    if (stored.shape[1] != parameter.shape[1]) return false;
    stored_outputs_ = stored.shape[0];
  }
  if (outputs_.empty()) return stored.shape == parameter.shape;
  const auto is_there = [&](const OutputRow& output) {
    return std::max(output.row, output.minus_row) < stored.shape[0];
  };
  return std::ranges::all_of(outputs_, is_there) && !std::ranges::all_of(outputs_, &OutputRow::is_new);
}

// A model that ties its head to its embedding table stores only the table.
WeightSource::Stored WeightSource::locate_language_head(const ModelFolder& folder, const Parameter& parameter) {
  const std::string own = "lm_head.weight";
  if (files_->find("lm_head.bias") != nullptr ||
      (adapter_ && adapter_->find(kAdapterPrefix + factor_name(own, kLoraA)) != nullptr)) {
    refuse(
        "--label-words: the head of {} has a bias or an adapter of its own, which a classifier lacks.\nMerge an "
        "adapter first, or leave --label-words out.",
        folder.named.string());
  }
  std::vector<std::string> names = folder.architecture->language_head().value().stored_names;
  // PEFT unties a head when it saves one.
  if (adapter_ && adapter_->find(kAdapterPrefix + own) != nullptr) names = {own};
  for (const std::string& name : names) {
    Stored head = {adapter_.get(), adapter_ ? adapter_->find(kAdapterPrefix + name) : nullptr};
    if (head.tensor == nullptr) head = {files_.get(), files_->find(name)};
    if (head.tensor == nullptr) continue;
    if (!takes_output(*head.tensor, parameter)) {
      refuse(
          "{}: tensor \"{}\" has the shape {}, which is not that of this model's head.\nUse the config that belongs to "
          "these weights.",
          head.tensor->file.string(), name, head.tensor->shape);
    }
    return head;
  }
  refuse(
      "--label-words: {} has no language model's head (tensor \"lm_head.weight\" is missing).\nUse the model that "
      "generates text, or leave --label-words out.",
      folder.named.string());
}

WeightSource::Stored WeightSource::locate(const ModelFolder& folder, const Parameter& parameter, WeightInit start) {
  if (parameter.origin == Origin::output && !folder.word_rows.empty()) return locate_language_head(folder, parameter);
  // An adapter need not cover every layer.
  const bool trains = start != WeightInit::trained && start != WeightInit::headless;
  const bool may_be_new = parameter.origin == Origin::adapter || (trains && parameter.origin != Origin::pretrained);
  for (const WeightFiles* files : std::initializer_list<const WeightFiles*>{adapter_.get(), files_.get()}) {
    if (files == nullptr) continue;
    for (const std::string& name : folder.architecture->stored_names(parameter.name)) {
      // PEFT unties a head when it saves one, so "lm_head" cannot stand for the embedding table.
      if (files == adapter_.get() && name.starts_with("lm_head.")) continue;
      const StoredTensor* stored = files->find(files == adapter_.get() ? kAdapterPrefix + name : name);
      if (stored == nullptr) continue;
      used_.insert(stored);
      // A binary model is stored with a logit for each class, as Transformers has it.
      if (parameter.origin == Origin::output && !trains && parameter.shape[0] == 1 && has_two_classes(folder, *stored))
        outputs_ = {{.row = 1, .minus_row = 0}};
      const bool fits = parameter.origin == Origin::output ? takes_output(*stored, parameter)
                                                           : stored->shape == stored_shape(folder, parameter, *stored);
      if (parameter.origin == Origin::output && may_be_new && !fits) return {};
      if (!fits) {
        refuse("{}: tensor \"{}\" has the shape {}, and {} implies {}.\nUse the config that belongs to these weights.",
               stored->file.string(), name, stored->shape, folder.config.place(), parameter.shape_in_files());
      }
      // An empty read checks the tensor's type.
      files->read(*stored, 0, {});
      return {files, stored};
    }
  }
  if (may_be_new) return {};
  if (parameter.origin != Origin::pretrained) {
    refuse("{}: has no trained classifier (tensor \"{}\" is missing).\nFine-tune it first, with `tightfit train`.{}",
           folder.path.string(), parameter.name,
           folder.architecture->token_pooling() == Pooling::last
               ? " Or put a question in --template, and name its answers with --label-words."
               : "");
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

bool WeightSource::differs_from_base(size_t parameter) const {
  const Entry& entry = entries_.at(parameter);
  return (adapter_ && entry.stored.files == adapter_.get()) || !entry.new_rows.empty();
}

DType WeightSource::stored_dtype() const {
  std::map<DType, int64_t> elements = {{DType::f32, 0}};
  for (const Entry& entry : entries_) {
    if (entry.stored.tensor != nullptr)
      elements[entry.stored.tensor->dtype] += entry.parameter.type.fixed_height * entry.parameter.width();
  }
  return std::ranges::max_element(elements, {}, &std::pair<const DType, int64_t>::second)->first;
}

void WeightSource::read(size_t parameter, int64_t first, std::span<float> out) const {
  const Entry& entry = entries_.at(parameter);
  entry.parameter.origin == Origin::output && !outputs_.empty() ? read_output(entry, first, out)
                                                                : read_stored(entry, first, out);
}

CodedBlocks WeightSource::read_coded(size_t parameter, int64_t first, int64_t end) const {
  const Entry& entry = entries_.at(parameter);
  const FourBits format = entry.parameter.four_bits.value();
  const FourBitTensor* stored = entry.stored.tensor != nullptr ? entry.stored.tensor->four_bits : nullptr;
  if (stored != nullptr && stored->format() == format) return stored->blocks(first, end);
  if (format != FourBits::of_blocks(format.width))
    refuse("tensor {} is not quantised alike in the models of all the folds.\nGive them one --base-model.",
           in_quotes(entry.parameter.name));
  const int64_t start = first / kFourBitBlock * kFourBitBlock;
  std::vector<float> weights(std::min(round_up(end, kFourBitBlock), entry.parameter.shape[0] * format.width) - start);
  read(parameter, start, weights);
  return round_to_nf4(start, weights);
}

void WeightSource::read_as_held(size_t parameter, int64_t first, std::span<float> out) const {
  const std::optional<FourBits>& format = entries_.at(parameter).parameter.four_bits;
  if (!format) return read(parameter, first, out);
  read_coded(parameter, first, first + std::ssize(out)).widen(format->levels, format->rounding, first, out);
}

void WeightSource::read_new(const Entry& entry, int64_t first, std::span<float> out) {
  if (entry.parameter.init == Init::uniform) {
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
}

void WeightSource::read_stored(const Entry& entry, int64_t first, std::span<float> out) const {
  const StoredTensor* tensor = entry.stored.tensor;
  const int64_t stored =
      tensor != nullptr ? std::reduce(tensor->shape.begin(), tensor->shape.end(), int64_t{1}, std::multiplies()) : 0;
  const auto in_file = static_cast<size_t>(std::clamp<int64_t>(stored - first, 0, std::ssize(out)));
  if (in_file > 0 && is_transposed(entry.parameter, *tensor)) {
    transposed_->read(*entry.stored.files, *tensor, first, out.first(in_file));
  } else if (in_file > 0) {
    entry.stored.files->read(*tensor, first, out.first(in_file));
  }
  if (in_file < out.size()) read_new(entry, first + static_cast<int64_t>(in_file), out.subspan(in_file));
  const int64_t width = entry.parameter.type.width;
  const int64_t end = first + std::ssize(out);
  for (auto row = entry.new_rows.lower_bound(first / width); row != entry.new_rows.end() && row->first * width < end;
       ++row) {
    for (int64_t at = std::max(first, row->first * width); at < std::min(end, (row->first + 1) * width); ++at)
      out[at - first] = row->second[at % width];
  }
  if (entry.merged) entry.merged->add_to(first, out);
}

void WeightSource::read_output(const Entry& entry, int64_t first, std::span<float> out) const {
  const bool is_bias = entry.parameter.shape.size() == 1;
  const int64_t width = is_bias ? 1 : entry.parameter.shape[1];
  std::vector<float> subtracted;
  while (!out.empty()) {
    const OutputRow& output = outputs_.at(first / width);
    const int64_t column = first % width;
    const std::span<float> part = out.first(std::min<size_t>(out.size(), width - column));
    if (output.is_new() || entry.stored.tensor == nullptr) {
      read_new(entry, first, part);
      if (is_bias || output.has_zero_weights) std::ranges::fill(part, is_bias ? output.new_bias : 0);
    } else {
      read_stored(entry, output.row * width + column, part);
      subtracted.assign(part.size(), 0);
      if (output.minus_row >= 0) read_stored(entry, output.minus_row * width + column, subtracted);
      const LabelScale scale = {is_bias ? output.scale.shift : 0, output.scale.unit};
      for (size_t i = 0; i < part.size(); ++i) part[i] = scale.standardized(output.factor * (part[i] - subtracted[i]));
    }
    first += std::ssize(part);
    out = out.subspan(part.size());
  }
}

}  // namespace tightfit
