#include "backends/reference/reference_backend.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "backends/reference/ops.h"
#include "base/error.h"
#include "runtime/program.h"

namespace tightfit {
namespace reference {
namespace {

Tensor zeros(const Type& type, Extents extents) {
  return {type.height(extents), type.width, std::vector<double>(type.elements(extents))};
}

class ReferenceBuffer final : public Buffer {
 public:
  ReferenceBuffer(const Type& type, Extents capacity) : dtype_(type.dtype), values_(type.elements(capacity)) {}

  void write(std::span<const std::byte> bytes, size_t offset) override {
    check(bytes.size(), offset);
    decode(dtype_, bytes, std::span(values_).subspan(offset / size_of(dtype_), bytes.size() / size_of(dtype_)));
  }
  void read(std::span<std::byte> bytes, size_t offset) const override {
    check(bytes.size(), offset);
    encode(dtype_, std::span(values_).subspan(offset / size_of(dtype_), bytes.size() / size_of(dtype_)), bytes);
  }
  std::vector<double>& values() { return values_; }

 private:
  void check(size_t bytes, size_t offset) const {
    if (offset + bytes > values_.size() * size_of(dtype_)) fail("reference: a transfer runs past its buffer.");
  }

  DType dtype_;
  std::vector<double> values_;
};

std::vector<double>& values_of(Buffer* buffer) { return dynamic_cast<ReferenceBuffer&>(*buffer).values(); }

class ReferenceExecutor final : public Executor {
 public:
  explicit ReferenceExecutor(const Program& program) : graphs_(program.graphs) {
    for (const Slot& slot : program.slots)
      temporaries_.emplace_back(slot.held ? Type{} : slot.type, program.capacity.extents);
  }

  Buffer& temporary(size_t slot) override { return temporaries_.at(slot); }

  void run(size_t index, std::span<Buffer* const> inputs, std::span<Buffer* const> outputs, Extents extents) override {
    const Graph& graph = graphs_.at(index);
    Tensors tensors;
    for (size_t i = 0; i < inputs.size(); ++i) {
      Tensor& tensor = tensors.emplace_back(zeros(graph.values[graph.inputs[i]], extents));
      std::copy_n(values_of(inputs[i]).begin(), tensor.values.size(), tensor.values.begin());
    }
    tensors = evaluate(graph, tensors, extents);
    for (size_t i = 0; i < outputs.size(); ++i) std::ranges::copy(tensors[i].values, values_of(outputs[i]).begin());
  }

  void discard(size_t slot) override {
    std::ranges::fill(temporaries_.at(slot).values(), std::numeric_limits<double>::quiet_NaN());
  }

 private:
  std::vector<Graph> graphs_;
  std::vector<ReferenceBuffer> temporaries_;
};

class ReferenceBackend final : public Backend {
 public:
  // Odd on purpose, so that nearly every test has filler.
  int64_t bucket(int64_t count, DType /*compute*/) const override { return (count + 2) / 3 * 3; }

  size_t buffer_bytes(const Type& type, Extents capacity) override { return type.elements(capacity) * sizeof(double); }
  std::unique_ptr<Buffer> allocate(const Type& type, Extents capacity, Spread /*spread*/) override {
    return std::make_unique<ReferenceBuffer>(type, capacity);
  }

  Footprint least_footprint(const Program& program) override {
    size_t bytes = 0;
    for (const Slot& slot : program.slots) bytes += slot.held ? 0 : buffer_bytes(slot.type, program.capacity.extents);
    return {bytes};
  }
  std::unique_ptr<Executor> load(const Program& program) override {
    return std::make_unique<ReferenceExecutor>(program);
  }
  int64_t compilations() const override { return 0; }
};

}  // namespace

Tensors evaluate(const Graph& graph, const Tensors& inputs, Extents extents) {
  Tensors values(graph.values.size());
  const auto gather = [&](const std::vector<ValueId>& ids) {
    Tensors tensors(ids.size());
    std::ranges::transform(ids, tensors.begin(), [&](ValueId id) { return values[id]; });
    return tensors;
  };
  for (size_t i = 0; i < inputs.size(); ++i) values[graph.inputs[i]] = inputs[i];
  for (const Node& node : graph.nodes) {
    for (const ValueId output : node.outputs) values[output] = zeros(graph.values[output], extents);
    const Tensors in = gather(node.inputs);
    Tensors out = gather(node.outputs);
    for (const Update& update : node.updates()) out[update.output] = in[update.input];
    std::visit([&](const auto& op) { run(op, in, out); }, node.op);
    for (size_t i = 0; i < out.size(); ++i) values[node.outputs[i]] = std::move(out[i]);
  }
  return gather(graph.outputs);
}

void decode(DType dtype, std::span<const std::byte> bytes, std::span<double> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const auto element = bytes.subspan(i * size_of(dtype), size_of(dtype));
    if (is_float(dtype)) {
      float value = 0;
      widen(dtype, element, {&value, 1});
      values[i] = value;
    } else {
      uint32_t bits = 0;
      std::memcpy(&bits, element.data(), sizeof bits);
      values[i] = dtype == DType::u32 ? static_cast<double>(bits) : std::bit_cast<int32_t>(bits);
    }
  }
}

void encode(DType dtype, std::span<const double> values, std::span<std::byte> bytes) {
  for (size_t i = 0; i < values.size(); ++i) {
    auto bits = std::bit_cast<uint32_t>(static_cast<float>(values[i]));
    if (dtype == DType::bf16) bits = float_to_bf16(static_cast<float>(values[i]));
    if (dtype == DType::f16) bits = std::bit_cast<uint16_t>(static_cast<_Float16>(values[i]));
    if (!is_float(dtype)) bits = static_cast<uint32_t>(static_cast<int64_t>(values[i]));
    std::memcpy(&bytes[i * size_of(dtype)], &bits, size_of(dtype));
  }
}

}  // namespace reference

std::unique_ptr<Backend> make_reference_backend() { return std::make_unique<reference::ReferenceBackend>(); }

}  // namespace tightfit
