#include "train/state_store.h"

#include <algorithm>

namespace tightfit {
namespace {

constexpr int64_t kChunkElements = int64_t{1} << 18U;

}  // namespace

StateStore::StateStore(Backend& backend, const Model& model, const WeightSource& source, const WordTable& words,
                       const StateLayout& layout)
    : backend_(&backend),
      model_(&model),
      source_(&source),
      words_(&words),
      layout_(layout),
      entries_(model.parameters.size()) {}

void StateStore::load_for_training() {
  for (size_t parameter = 0; parameter < entries_.size(); ++parameter) {
    for (size_t kind = 0; kind < kStateKinds; ++kind) fetch({parameter, static_cast<StateKind>(kind)});
  }
}

void StateStore::stream_setup_weights(const Program& program) {
  for (const Phase phase : {Phase::setup, Phase::batch, Phase::update}) {
    for (const Call& call : program.calls(phase)) {
      for (const Operand& input : call.inputs) {
        if (const auto* state = std::get_if<StateId>(&input))
          entries_[state->parameter].streamed = phase == Phase::setup;
      }
    }
  }
}

Buffer& StateStore::fetch(StateId id) {
  Entry& entry = entries_.at(id.parameter);
  std::unique_ptr<Buffer>& buffer = entry.buffers.at(static_cast<size_t>(id.kind));
  if (!buffer) {
    const Type type = layout_.type_of(model_->parameters[id.parameter], id.kind);
    auto fresh = backend_->allocate(type, {}, layout_.spread_of(id.kind));
    if (id.kind == StateKind::weight) load_weight(id.parameter, *fresh);
    fresh->settle();
    buffer = std::move(fresh);
  }
  return *buffer;
}

// A changed weight can no longer be read again from its source.
void StateStore::write_back(StateId id) { entries_.at(id.parameter).streamed = false; }

void StateStore::release(StateId id) {
  Entry& entry = entries_.at(id.parameter);
  std::unique_ptr<Buffer>& buffer = entry.buffers.at(static_cast<size_t>(id.kind));
  buffer->settle();
  if (entry.streamed && id.kind == StateKind::weight) buffer.reset();
}

void StateStore::load_weight(size_t parameter, Buffer& buffer) const {
  const bool compacted = parameter == words_->parameter();
  const int64_t elements = model_->parameters[parameter].type.elements({});
  const int64_t stride = compacted ? words_->width() : kChunkElements;
  std::vector<float> chunk;
  for (int64_t first = 0; first < elements; first += stride) {
    chunk.resize(static_cast<size_t>(std::min(stride, elements - first)));
    source_->read(parameter, compacted ? words_->vocabulary()[first / stride] * stride : first, chunk);
    buffer.write(std::as_bytes(std::span(chunk)), first * sizeof(float));
  }
}

}  // namespace tightfit
