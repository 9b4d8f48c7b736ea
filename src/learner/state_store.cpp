#include "learner/state_store.h"

#include <cstring>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"

namespace tightfit {
namespace {

constexpr int64_t kChunkElements = int64_t{1} << 16U;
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
    for (const StateKind kind : trained_state(model.optimizer_state)) bytes += room_for(parameter, kind);
  }
  return bytes;
}

StateStore::StateStore(Backend& backend, const Model& model, const WeightSource& source, const EmbeddingTable& words,
                       Storage storage)
    : backend_(&backend),
      traits_(backend.traits()),
      model_(&model),
      source_(&source),
      words_(&words),
      storage_(std::move(storage)),
      tensors_(model.parameters.size()) {
  if (!storage_.spill_folder.empty()) {
    uint64_t bytes = 0;
    for (size_t parameter = 0; parameter < tensors_.size(); ++parameter) {
      for (const StateKind kind : model.state_of(parameter)) {
        Tensor& spillable = tensor({parameter, kind});
        spillable.offset = std::exchange(bytes, bytes + room_for(model.parameters[parameter], kind));
        spillable.pieces.resize(count_pieces(model.parameters[parameter].type));
        spillable.spilled.resize(spillable.pieces.size());
      }
    }
    file_.emplace(storage_.spill_folder, bytes);
  }
  // An asynchronous back end needs no thread to keep it fed.
  if (std::ranges::count(storage_.streamed, true) > 0 && !backend.traits().asynchronous) worker_.emplace();
}

void StateStore::load_for_training() {
  for (size_t parameter = 0; parameter < tensors_.size(); ++parameter) {
    for (const StateKind kind : model_->state_of(parameter)) {
      if (!is_streamed({parameter, kind})) fetch({parameter, kind});
    }
  }
}

void StateStore::restart() {
  if (worker_) worker_->submit([] {}).get();
  const std::vector<std::byte> zeros(kPageBytes);
  for (size_t parameter = 0; parameter < tensors_.size(); ++parameter) {
    for (const StateKind kind : model_->state_of(parameter)) {
      Tensor& state = tensor({parameter, kind});
      state.spilled.assign(state.spilled.size(), false);
      // An update leaves each gradient as zeros.
      if (!state.whole.buffer || kind == StateKind::gradient) continue;
      Buffer& buffer = *state.whole.buffer;
      if (holds_weights(kind)) {
        load_weight(parameter, {model_->parameters[parameter].type, 0}, buffer, 0);
      } else {
        const size_t bytes = own_part({parameter, kind}).size();
        for (size_t offset = 0; offset < bytes; offset += zeros.size())
          buffer.write(std::span(zeros).first(std::min(zeros.size(), bytes - offset)), offset);
      }
      buffer.settle();
    }
  }
}

void StateStore::exchange_weights_and_averages() {
  if (worker_) worker_->submit([] {}).get();
  for (size_t parameter = 0; parameter < tensors_.size(); ++parameter) {
    if (model_->parameters[parameter].trained)
      std::swap(tensor({parameter, StateKind::weight}), tensor({parameter, StateKind::average}));
  }
}

ByteRange StateStore::part_of(StateId id, int64_t process) const {
  const ByteRange all{0, StateLayout{}.type_of(model_->parameters[id.parameter], id.kind).plain_bytes({})};
  if (!is_sharded(id)) return all;
  const size_t bytes = whole_type(id).plain_bytes({}) * traits_.own_devices();
  return ByteRange{process * bytes, (process + 1) * bytes}.within(all);
}

void StateStore::prefetch(StateId id) {
  if (storage_.reads_ahead) request(id);
}

void StateStore::request(StateId id) {
  View& wanted = view(id);
  if (!worker_ || !is_streamed(id) || wanted.buffer || wanted.coming.valid()) return;
  wanted.coming = worker_->submit([this, id] { return load(id); });
}

Buffer& StateStore::fetch(StateId id) {
  View& wanted = view(id);
  request(id);
  if (!wanted.buffer) wanted.buffer = wanted.coming.valid() ? wanted.coming.get() : load(id);
  return *wanted.buffer;
}

void StateStore::release(StateId id) {
  View& used = view(id);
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

template <class Visit>
void StateStore::each_piece(StateId id, const Buffer& buffer, Visit visit) {
  const Type whole = whole_type(id);
  const size_t line_bytes = whole.width * size_of(whole.dtype);
  const int64_t first_line = piece_of(whole, id.piece).first_line;
  for (int32_t number = 0; number < count_pieces(whole); ++number) {
    if (id.piece != StateId::kWhole && id.piece != number) continue;
    const Piece piece = piece_of(whole, number);
    visit(number, tensor(id).offset + piece.first_line * line_bytes,
          buffer.memory().subspan((piece.first_line - first_line) * line_bytes, piece.type.plain_bytes({})));
  }
}

std::unique_ptr<Buffer> StateStore::load(StateId id) {
  if (spill_fault_) std::rethrow_exception(spill_fault_);
  // The plan has room for the streamed state of two calls.
  if (is_streamed(id)) backend_->limit_unfinished_calls(1);
  const Piece wanted = piece_of(whole_type(id), id.piece);
  auto buffer = backend_->allocate(wanted.type, {}, storage_.layout.spread_of(id.kind));
  const auto load_unchanged = [&](int32_t piece) {
    if (!holds_weights(id.kind)) return;
    load_weight(id.parameter, piece_of(model_->parameters[id.parameter].type, piece), *buffer, wanted.first_line);
  };
  if (file_) {
    each_piece(id, *buffer, [&](int32_t piece, uint64_t offset, std::span<std::byte> memory) {
      tensor(id).spilled[piece] ? file_->read(offset, memory) : load_unchanged(piece);
    });
  } else {
    load_unchanged(StateId::kWhole);
  }
  buffer->settle();
  return buffer;
}

// The buffer starts at matrix row `first_line` of this process's part of the parameter.
void StateStore::load_weight(size_t parameter, const Piece& piece, Buffer& buffer, int64_t first_line) const {
  if (model_->parameters[parameter].four_bits) return load_four_bits(parameter, piece, buffer, first_line);
  const bool compacted = parameter == words_->parameter() && !words_->is_whole();
  const Type& type = piece.type;
  const int64_t end = piece.first_line * type.width + type.elements({});
  const int64_t stride = compacted ? words_->width() : kChunkElements;
  const size_t element_bytes = size_of(type.dtype);
  const ByteRange own = own_part({parameter, StateKind::weight});
  std::vector<float> chunk;
  std::vector<std::byte> bytes;
  for (int64_t first = piece.first_line * type.width; first < end; first += stride) {
    chunk.resize(static_cast<size_t>(std::min(stride, end - first)));
    const ByteRange kept = ByteRange{first * element_bytes, (first + chunk.size()) * element_bytes}.within(own);
    if (kept.size() == 0) continue;
    source_->read(parameter, compacted ? words_->vocabulary()[first / stride] * stride : first, chunk);
    bytes.resize(type.dtype == DType::f32 ? 0 : chunk.size() * element_bytes);
    if (!bytes.empty()) narrow(type.dtype, chunk, bytes);
    const std::span<const std::byte> stored = bytes.empty() ? std::as_bytes(std::span(chunk)) : std::span(bytes);
    buffer.write(stored.subspan(kept.first - first * element_bytes, kept.size()),
                 kept.first - own.first - first_line * type.width * element_bytes);
  }
}

void StateStore::load_four_bits(size_t parameter, const Piece& piece, Buffer& buffer, int64_t first_line) const {
  const FourBits format = model_->parameters[parameter].four_bits.value();
  const size_t line_bytes = format.words() * sizeof(uint32_t);
  const int64_t end = piece.first_line + piece.type.fixed_height;
  const int64_t stride = divide_up(kChunkElements, format.width);
  const ByteRange own = own_part({parameter, StateKind::weight});
  std::vector<uint32_t> words;
  for (int64_t line = piece.first_line; line < end; line += stride) {
    const int64_t lines = std::min(stride, end - line);
    const ByteRange kept = ByteRange{line * line_bytes, (line + lines) * line_bytes}.within(own);
    if (kept.size() == 0) continue;
    words.resize(lines * format.words());
    source_->read_coded(parameter, line * format.width, (line + lines) * format.width).write_lines(format, line, words);
    buffer.write(std::as_bytes(std::span(words)).subspan(kept.first - line * line_bytes, kept.size()),
                 kept.first - own.first - first_line * line_bytes);
  }
}

// An update leaves each gradient as zeros, which need not be written.
void StateStore::spill(StateId id, const Buffer& buffer) {
  each_piece(id, buffer, [&](int32_t piece, uint64_t offset, std::span<const std::byte> memory) {
    tensor(id).spilled[piece] = holds_weights(id.kind) || !is_zeros(memory);
    if (tensor(id).spilled[piece]) file_->write(offset, memory);
  });
}

}  // namespace tightfit
