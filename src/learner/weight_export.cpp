#include "learner/weight_export.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "io/sharded_writer.h"
#include "model_files/adapter.h"

namespace tightfit {
namespace {

constexpr int64_t kExportedAtOnce = int64_t{1} << 16U;

// Reads elements `first`, `first + 1`, ... of a tensor of `dtype`.
void read_widened(const Buffer& buffer, DType dtype, int64_t first, std::span<float> out) {
  std::vector<std::byte> bytes(out.size() * size_of(dtype));
  buffer.read(bytes, first * size_of(dtype));
  widen(dtype, bytes, out);
}

void read_word_lines(const Buffer& compact, DType dtype, StateKind kind, const EmbeddingTable& words, int64_t first_id,
                     std::span<float> out) {
  if (kind == StateKind::weight) {
    words.read_unseen(first_id, out);
  } else {
    std::ranges::fill(out, 0.0F);
  }
  const int64_t width = words.width();
  for (int64_t i = 0; i * width < std::ssize(out); ++i) {
    const int64_t line = words.line_of(static_cast<int32_t>(first_id + i));
    if (line >= 0) read_widened(compact, dtype, line * width, out.subspan(i * width, width));
  }
}

using Reader = ChunkReader;

// A frozen weight is read from its source, which has it at full precision. One that is held in 4 bits is rounded again,
// since the adapters were trained beside those values.
void read_chunks(const CurrentWeights& weights, StateId id, const Reader& reader) {
  const Parameter& parameter = weights.model->parameters[id.parameter];
  const bool compacted = id.parameter == weights.words->parameter();
  const int64_t width = parameter.width();
  const int64_t lines = compacted ? parameter.shape[0] : parameter.type.fixed_height;
  const int64_t stride = std::max<int64_t>(1, kExportedAtOnce / width);
  const DType dtype = id.kind == StateKind::weight ? parameter.type.dtype : parameter.state;
  const Buffer* buffer = parameter.trained ? &weights.store->fetch(id) : nullptr;
  std::vector<float> chunk;
  for (int64_t line = 0; line < lines; line += stride) {
    chunk.resize(std::min(stride, lines - line) * width);
    if (buffer == nullptr) {
      weights.source->read_as_held(id.parameter, line * width, chunk);
    } else if (compacted) {
      read_word_lines(*buffer, dtype, id.kind, *weights.words, line, chunk);
    } else {
      read_widened(*buffer, dtype, line * width, chunk);
    }
    if (!reader(line * width, chunk)) break;
  }
  if (buffer != nullptr) weights.store->release(id);
}

std::optional<LowRankUpdate> update_of(const CurrentWeights& weights, size_t parameter) {
  const std::vector<Parameter>& all = weights.model->parameters;
  LowRankUpdate update{weights.lora};
  for (const auto& [factor, values] : {std::pair(kLoraA, &update.a), std::pair(kLoraB, &update.b)}) {
    const auto found = std::ranges::find(all, factor_name(all[parameter].name, factor), &Parameter::name);
    if (found == all.end()) return std::nullopt;
    values->reserve(found->type.elements({}));
    read_chunks(weights, {static_cast<size_t>(found - all.begin()), StateKind::weight},
                [&](int64_t /*first*/, std::span<float> chunk) {
                  values->insert(values->end(), chunk.begin(), chunk.end());
                  return true;
                });
  }
  return update;
}

void read_merged(const CurrentWeights& weights, size_t parameter, const Reader& reader) {
  const std::optional<LowRankUpdate> update = update_of(weights, parameter);
  read_chunks(weights, {parameter, StateKind::weight}, [&](int64_t first, std::span<float> chunk) {
    if (update) update->add_to(first, chunk);
    return reader(first, chunk);
  });
}

// `pass` reads the parameter in its own shape.
void read_in_file_order(const Parameter& parameter, const std::function<void(const Reader&)>& pass,
                        const Reader& reader) {
  parameter.is_transposed_in_files ? read_transpose(parameter.shape[0], parameter.shape[1], pass, reader)
                                   : pass(reader);
}

// Reads a parameter as a model's files hold it. The output layer is then in the labels' own unit.
void read_exported(const CurrentWeights& weights, size_t index, bool merges, const Reader& reader) {
  const Parameter& parameter = weights.model->parameters[index];
  const OutputStart& outputs = weights.source->outputs();
  const auto pass = [&](const Reader& own) {
    merges ? read_merged(weights, index, own) : read_chunks(weights, {index, StateKind::weight}, own);
  };
  if (parameter.origin != Origin::output || outputs.empty()) return read_in_file_order(parameter, pass, reader);
  const bool is_bias = parameter.shape.size() == 1;
  const int64_t width = is_bias ? 1 : parameter.shape[1];
  for (const float factor : weights.two_logits ? std::vector{-0.5F, 0.5F} : std::vector{1.0F}) {
    read_chunks(weights, {index, StateKind::weight}, [&](int64_t first, std::span<float> chunk) {
      for (int64_t i = 0; i < std::ssize(chunk); ++i) {
        const LabelScale scale = outputs[(first + i) / width].scale;
        chunk[i] = factor * (is_bias ? scale.restored(chunk[i]) : scale.unit * chunk[i]);
      }
      return reader(first, chunk);
    });
  }
}

// Holds some of a model's parameters, and their headings in a file.
struct Selection {
  template <class Wanted>
  Selection(const Model& model, Wanted wanted, bool two_logits = false) {
    for (size_t index = 0; index < model.parameters.size(); ++index) {
      const Parameter& parameter = model.parameters[index];
      if (!wanted(parameter, index)) continue;
      indices.push_back(index);
      headings.push_back({parameter.name, parameter.shape_in_files()});
      if (two_logits && parameter.origin == Origin::output) headings.back().shape[0] = 2;
    }
  }

  std::vector<size_t> indices;
  std::vector<TensorHeading> headings;
};

template <class Writer>
Reader appending_to(Writer& writer) {
  return [&writer](int64_t /*first*/, std::span<float> chunk) {
    writer.append(chunk);
    return true;
  };
}

}  // namespace

void export_model(const Path& folder, const CurrentWeights& weights, DType dtype) {
  const Selection selection(
      *weights.model, [](const Parameter& parameter, size_t /*index*/) { return parameter.origin != Origin::adapter; },
      weights.two_logits);
  ShardedWriter writer(folder, selection.headings, dtype);
  for (const size_t index : selection.indices) read_exported(weights, index, true, appending_to(writer));
  writer.commit();
}

std::vector<Parameter> export_adapter(const Path& file, const CurrentWeights& weights,
                                      const Architecture& architecture) {
  Selection selection(
      *weights.model,
      [&](const Parameter& parameter, size_t index) {
        return parameter.origin != Origin::pretrained || weights.source->differs_from_base(index);
      },
      weights.two_logits);
  for (TensorHeading& heading : selection.headings)
    heading.name = kAdapterPrefix + architecture.name_in_base(heading.name);
  SafetensorsWriter writer(file, selection.headings);
  for (const size_t index : selection.indices) read_exported(weights, index, false, appending_to(writer));
  writer.commit();
  std::vector<Parameter> saved;
  saved.reserve(selection.indices.size());
  for (const size_t index : selection.indices) saved.push_back(weights.model->parameters[index]);
  for (Parameter& parameter : saved) parameter.name = architecture.name_in_base(parameter.name);
  return saved;
}

void export_state(const Path& file, const CurrentWeights& weights, StateKind kind) {
  const auto has_it = [&](const Parameter& parameter, size_t /*index*/) {
    return kind == StateKind::weight || parameter.trained;
  };
  const Selection selection(*weights.model, has_it);
  SafetensorsWriter writer(file, selection.headings);
  for (const size_t index : selection.indices) {
    const auto pass = [&](const Reader& reader) { read_chunks(weights, {index, kind}, reader); };
    read_in_file_order(weights.model->parameters[index], pass, appending_to(writer));
  }
  writer.commit();
}

bool rounding_keeps_training(const CurrentWeights& weights, DType dtype) {
  constexpr size_t kSampledMatrices = 16;
  constexpr double kMostRounding = 0.25;  // of the change, by their norms
  const Selection matrices(*weights.model, [&](const Parameter& parameter, size_t index) {
    return parameter.origin == Origin::pretrained && parameter.shape.size() == 2 && index != weights.words->parameter();
  });
  double change = 0;
  double rounding = 0;
  std::vector<float> other;
  std::vector<std::byte> narrowed;
  const auto squared_distance = [&](std::span<const float> chunk) {
    double sum = 0;
    for (size_t i = 0; i < chunk.size(); ++i) sum += std::pow(double{chunk[i]} - other[i], 2);
    return sum;
  };
  // Sampling starts at the last layer, which is trained whatever else is frozen.
  for (size_t back = 0; back < matrices.indices.size(); back += 1 + matrices.indices.size() / kSampledMatrices) {
    const size_t index = matrices.indices[matrices.indices.size() - 1 - back];
    read_merged(weights, index, [&](int64_t first, std::span<float> chunk) {
      other.resize(chunk.size());
      weights.source->read_as_held(index, first, other);
      change += squared_distance(chunk);
      narrowed.resize(chunk.size() * size_of(dtype));
      narrow(dtype, chunk, narrowed);
      widen(dtype, narrowed, other);
      rounding += squared_distance(chunk);
      return false;
    });
  }
  return rounding <= kMostRounding * kMostRounding * change;
}

}  // namespace tightfit
