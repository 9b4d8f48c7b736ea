#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "backends/cpu/cpu_backend.h"
#include "backends/cpu/kernels/instruction_sets.h"
#include "backends/reference/reference_backend.h"
#include "op_cases.h"
#include "runtime/program.h"

namespace tightfit {
namespace {

using reference::Tensor;
using reference::Tensors;

// A tensor's buffer, with lines of guard values after it.
class GuardedBuffer {
 public:
  GuardedBuffer(Backend& backend, const Type& type)
      : type_(type),
        buffer_(backend.allocate(Type::fixed(type.dtype, type.height(kCaseExtents) + kGuardLines, type.width), {})) {
    write(std::vector<double>(type.elements(kCaseExtents) + kGuardLines * type.width, kGuard));
  }

  Buffer* get() const { return buffer_.get(); }

  void write(const std::vector<double>& values) const {
    std::vector<std::byte> bytes(values.size() * size_of(type_.dtype));
    reference::encode(type_.dtype, values, bytes);
    buffer_->write(bytes, 0);
  }

  std::vector<double> read() const {
    const int64_t size = type_.elements(kCaseExtents);
    std::vector<double> values(size + kGuardLines * type_.width);
    std::vector<std::byte> bytes(values.size() * size_of(type_.dtype));
    buffer_->read(bytes, 0);
    reference::decode(type_.dtype, bytes, values);
    EXPECT_EQ(std::count(values.begin() + size, values.end(), kGuard), kGuardLines * type_.width)
        << "guard overwritten";
    values.resize(size);
    return values;
  }

 private:
  static constexpr int64_t kGuardLines = 16;
  static constexpr double kGuard = 12288;
  Type type_;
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

  const bool has_bf16 = std::ranges::count(graph.values, DType::bf16, &Type::dtype) > 0;
  for (size_t i = 0; i < results.size(); ++i) {
    SCOPED_TRACE("output " + std::to_string(i));
    expect_close(buffers[results[i]].read(), expected[i].values, has_bf16 ? 0x1p-7 : 3e-6);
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

double dot(const Tensor& a, const Tensor& b) {
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

// The slope of `objective` as input `input` moves along `direction`.
template <class Objective>
double central_difference(const OpCase& c, size_t input, const Tensor& direction, Objective objective) {
  constexpr double kStep = 1e-6;
  const auto at = [&](double distance) {
    Tensors moved = c.inputs;
    direction.each([&](int64_t i, int64_t j) { moved[input](i, j) += distance * direction(i, j); });
    return objective(reference::evaluate(c.graph, moved, kCaseExtents));
  };
  return (at(kStep) - at(-kStep)) / (2 * kStep);
}

class OpCases : public testing::TestWithParam<OpCase> {};

TEST_P(OpCases, CpuAgreesWithTheReferenceOnEveryInstructionSet) {
  const auto backend = make_cpu_backend({.threads = 3, .poison_dead_memory = true});
  const auto instruction_sets = cpu::kernel::instruction_sets();
  for (const OpCase& form : forms_of(GetParam())) {
    verify(form.graph);
    const Tensors expected = reference::evaluate(form.graph, form.inputs, kCaseExtents);
    for (const std::string& name : instruction_sets) {
      SCOPED_TRACE(name);
      cpu::kernel::limit_instruction_set(name);
      ASSERT_EQ(cpu_instruction_set(), name);
      expect_agreement(*backend, form, expected);
    }
  }
  cpu::kernel::limit_instruction_set(instruction_sets.front());
}

INSTANTIATE_TEST_SUITE_P(All, OpCases, testing::ValuesIn(op_cases()), testing::PrintToStringParamName());

TEST(Derivatives, MatchFiniteDifferences) {
  for (const OpCase& c : op_cases()) {
    if (!c.differentiable) continue;
    const OpCase both = with_gradients(c, false);
    const Tensors results = reference::evaluate(both.graph, both.inputs, kCaseExtents);
    size_t gradient = 1;
    for (size_t input = 0; input < c.inputs.size(); ++input) {
      const Type& type = c.graph.values[c.graph.inputs[input]];
      if (!is_float(type.dtype)) continue;
      const Tensor direction = random_tensor(type, 999);
      const double slope =
          central_difference(c, input, direction, [&](const Tensors& y) { return dot(y[0], both.inputs.back()); });
      EXPECT_NEAR(dot(results[gradient++], direction), slope, 1e-6 * (1 + std::abs(slope)))
          << c.name << ", input " << input;
    }
  }
}

TEST(Derivatives, OfTheLossesMatchFiniteDifferences) {
  for (const OpCase& c : op_cases()) {
    if (!c.name.starts_with("loss")) continue;
    const Tensor direction = random_tensor(c.graph.values[0], 999);
    const double slope = central_difference(c, 0, direction, [](const Tensors& y) { return y[0](0, 0); });
    EXPECT_NEAR(dot(reference::evaluate(c.graph, c.inputs, kCaseExtents)[1], direction), slope, 1e-7) << c.name;
  }
}

TEST(CaseTable, CoversEveryOp) {
  std::set<size_t> covered;
  for (const OpCase& c : op_cases()) {
    for (const OpCase& form : forms_of(c)) {
      for (const Node& node : form.graph.nodes) covered.insert(node.op.index());
    }
  }
  EXPECT_EQ(covered.size(), std::variant_size_v<Op>);
}

}  // namespace
}  // namespace tightfit
