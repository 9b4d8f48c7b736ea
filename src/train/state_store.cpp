#include "train/state_store.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"

namespace tightfit {
namespace {

constexpr int64_t kChunkElements = int64_t{1} << 18U;
// Tensors start on pages of their own, so that writing one never has to read its neighbour.
constexpr int64_t kPageBytes = 4096;

uint64_t room_for(const Parameter& parameter, StateKind kind) {
  if (!parameter.trained) return 0;
  return round_up(static_cast<int64_t>(StateLayout{}.type_of(parameter, kind).plain_bytes({})), kPageBytes);
}

bool is_zeros(std::span<const std::byte> bytes) {
  return bytes.empty() ||
         (bytes[0] == std::byte{0} && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

}  // namespace

uint64_t spill_bytes(const Model& model) {
  uint64_t bytes = 0;
  for (const Parameter& parameter : model.parameters) {
    for (const StateKind kind : kAllStateKinds) bytes += room_for(parameter, kind);
  }
  return bytes;
}

StateStore::StateStore(Backend& backend, const Model& model, const WeightSource& source, const WordTable& words,
                       Storage storage)
    : backend_(&backend),
      model_(&model),
      source_(&source),
      words_(&words),
      storage_(std::move(storage)),
      tensors_(model.parameters.size()) {
  if (!storage_.spill_folder.empty()) {
    uint64_t bytes = 0;
    for (size_t parameter = 0; parameter < tensors_.size(); ++parameter) {
      for (const StateKind kind : kAllStateKinds) {
        tensor({parameter, kind}).offset = std::exchange(bytes, bytes + room_for(model.parameters[parameter], kind));
      }
    }
    file_.emplace(storage_.spill_folder, bytes);
  }
  // A back end that runs beside the host needs no thread to keep it fed.
  if (std::ranges::count(storage_.streamed, true) > 0 && !backend.traits().asynchronous) worker_.emplace();
}

void StateStore::load_for_training() {
  for (size_t parameter = 0; parameter < tensors_.size(); ++parameter) {
    for (const StateKind kind : kAllStateKinds) {
      const bool exists = kind == StateKind::weight || model_->parameters[parameter].trained;
      if (exists && !is_streamed({parameter, kind})) fetch({parameter, kind});
    }
  }
}

void StateStore::prefetch(StateId id) {
  Tensor& wanted = tensor(id);
  if (!worker_ || !is_streamed(id) || wanted.buffer || wanted.coming.valid()) return;
  wanted.coming = worker_->submit([this, id] { return load(id); });
}

Buffer& StateStore::fetch(StateId id) {
  Tensor& wanted = tensor(id);
  prefetch(id);
  if (!wanted.buffer) wanted.buffer = wanted.coming.valid() ? wanted.coming.get() : load(id);
  return *wanted.buffer;
}

void StateStore::release(StateId id) {
  Tensor& used = tensor(id);
  used.buffer->settle();
  if (!is_streamed(id)) return;
  if (!std::exchange(used.changed, false)) {
    used.buffer.reset();
    return;
  }
  if (!file_ || !worker_)
    fail("state: {} is streamed and has changed, with nowhere to go.", model_->parameters[id.parameter].name);
  worker_->submit([this, id, buffer = std::move(used.buffer)]() mutable {
    try {
      spill(id, *buffer);
    } catch (const std::exception&) {
      spill_fault_ = std::current_exception();
    }
    buffer.reset();
  });
}

std::unique_ptr<Buffer> StateStore::load(StateId id) {
  if (spill_fault_) std::rethrow_exception(spill_fault_);
  const StateLayout& layout = storage_.layout;
  auto buffer =
      backend_->allocate(layout.type_of(model_->parameters[id.parameter], id.kind), {}, layout.spread_of(id.kind));
  if (tensor(id).spilled) {
    file_->read(tensor(id).offset, buffer->memory());
  } else if (id.kind == StateKind::weight) {
    load_weight(id.parameter, *buffer);
  }
  buffer->settle();
  return buffer;
}

void StateStore::load_weight(size_t parameter, Buffer& buffer) const {
  const bool compacted = parameter == words_->parameter();
  const Type& type = model_->parameters[parameter].type;
  const int64_t elements = type.elements({});
  const int64_t stride = compacted ? words_->width() : kChunkElements;
  std::vector<float> chunk;
  std::vector<uint16_t> narrow;
  for (int64_t first = 0; first < elements; first += stride) {
    chunk.resize(static_cast<size_t>(std::min(stride, elements - first)));
    source_->read(parameter, compacted ? words_->vocabulary()[first / stride] * stride : first, chunk);
    narrow.resize(type.dtype == DType::bf16 ? chunk.size() : 0);
    std::ranges::transform(std::span(chunk).first(narrow.size()), narrow.begin(), float_to_bf16);
    buffer.write(narrow.empty() ? std::as_bytes(std::span(chunk)) : std::as_bytes(std::span(narrow)),
                 first * size_of(type.dtype));
  }
}

// An update leaves each gradient as zeros, which need not be written.
void StateStore::spill(StateId id, const Buffer& buffer) {
  tensor(id).spilled = id.kind == StateKind::weight || !is_zeros(buffer.memory());
  if (tensor(id).spilled) file_->write(tensor(id).offset, buffer.memory());
}

}  // namespace tightfit
