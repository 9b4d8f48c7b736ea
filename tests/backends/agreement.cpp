#include "agreement.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "backends/reference/reference_backend.h"
#include "runtime/program.h"

namespace tightfit {
namespace {

using reference::Tensors;

// A tensor's buffer, with lines of guard values after it where the back end writes in place.
class GuardedBuffer {
 public:
  GuardedBuffer(Backend& backend, const Type& type)
      : type_(type),
        guard_lines_(backend.traits().compiles ? 0 : 16),
        buffer_(backend.allocate(
            guard_lines_ == 0 ? type : Type::fixed(type.dtype, type.height(kCaseExtents) + guard_lines_, type.width),
            kCaseExtents, Spread::same)) {
    write(std::vector<double>(type.elements(kCaseExtents) + guard_lines_ * type.width, kGuard));
  }

  Buffer* get() const { return buffer_.get(); }

  void write(const std::vector<double>& values) const {
    std::vector<std::byte> bytes(values.size() * size_of(type_.dtype));
    reference::encode(type_.dtype, values, bytes);
    buffer_->write(bytes, 0);
  }

  std::vector<double> read() const {
    const int64_t size = type_.elements(kCaseExtents);
    std::vector<double> values(size + guard_lines_ * type_.width);
    std::vector<std::byte> bytes(values.size() * size_of(type_.dtype));
    buffer_->read(bytes, 0);
    reference::decode(type_.dtype, bytes, values);
    EXPECT_EQ(std::count(values.begin() + size, values.end(), kGuard), guard_lines_ * type_.width)
        << "guard overwritten";
    values.resize(size);
    return values;
  }

 private:
  static constexpr double kGuard = 12288;
  Type type_;
  int64_t guard_lines_;
  std::unique_ptr<Buffer> buffer_;
};

void expect_close(const std::vector<double>& got, const std::vector<double>& expected, double tolerance) {
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!(std::abs(got[i] - expected[i]) <= tolerance * largest))
      FAIL() << "at " << i << ": " << got[i] << ", not " << expected[i];
  }
}

}  // namespace

void expect_agreement(Backend& backend, const OpCase& c, const Tensors& expected) {
  const Graph& graph = c.graph;
  const auto executor = backend.load({.graphs = {graph}, .capacity = {kCaseExtents, kCaseLongestRow}});
  std::vector<GuardedBuffer> buffers;
  std::vector<Buffer*> inputs;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    buffers.emplace_back(backend, graph.values[graph.inputs[i]]).write(c.inputs[i].values);
    inputs.push_back(buffers.back().get());
  }
  std::vector<size_t> results;
  std::vector<Buffer*> outputs;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const auto donation = std::ranges::find(graph.donations, i, &Update::output);
    if (donation == graph.donations.end()) buffers.emplace_back(backend, graph.values[graph.outputs[i]]);
    results.push_back(donation == graph.donations.end() ? buffers.size() - 1 : donation->input);
    outputs.push_back(buffers[results.back()].get());
  }

  executor->run(0, inputs, outputs, kCaseExtents);

  const auto has = [&](DType dtype) { return std::ranges::count(graph.values, dtype, &Type::dtype) > 0; };
  // Every back end draws the same noise.
  const bool exact = std::holds_alternative<op::RoundStochastically>(graph.nodes.front().op);
  double tolerance = exact ? 0 : 3e-6;
  for (const auto& [dtype, own] :
       {std::pair{DType::i16, 0x1p-13}, {DType::f16, 0x1p-10}, {DType::bf16, 0x1p-7}, {DType::i8, 0x1p-6}}) {
    if (!exact && has(dtype)) tolerance = own;
  }
  for (size_t i = 0; i < results.size(); ++i) {
    SCOPED_TRACE("output " + std::to_string(i));
    expect_close(buffers[results[i]].read(), expected[i].values, tolerance);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (std::ranges::count(results, i) == 0) {
      EXPECT_TRUE(buffers[i].read() == c.inputs[i].values) << "input " << i << " was changed";
    }
  }
}

std::vector<OpCase> forms_of(const OpCase& c) {
  if (c.differentiable) return {with_gradients(c, false), with_gradients(c, true)};
  OpCase in_place = c;
  in_place.graph.donations = c.graph.nodes.back().updates();
  return {c, in_place};
}

}  // namespace tightfit
