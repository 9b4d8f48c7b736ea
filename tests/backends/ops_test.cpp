#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "agreement.h"
#include "backends/cpu/cpu_backend.h"
#include "backends/cpu/kernels/instruction_sets.h"
#include "backends/reference/reference_backend.h"
#include "op_cases.h"

namespace tightfit {
namespace {

using reference::Tensor;
using reference::Tensors;

double dot(const Tensor& a, const Tensor& b) {
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

// The slope of `objective` as input `input` moves along `direction`.
template <class LabelledSteps>
double central_difference(const OpCase& c, size_t input, const Tensor& direction, LabelledSteps objective) {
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

INSTANTIATE_TEST_SUITE_P(All, OpCases, testing::ValuesIn(cpu_op_cases()), testing::PrintToStringParamName());

TEST(Derivatives, MatchFiniteDifferences) {
  for (const OpCase& c : cpu_op_cases()) {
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
  for (const OpCase& c : cpu_op_cases()) {
    for (const OpCase& form : forms_of(c)) {
      for (const Node& node : form.graph.nodes) covered.insert(node.op.index());
    }
  }
  EXPECT_EQ(covered.size(), std::variant_size_v<Op>);
}

}  // namespace
}  // namespace tightfit
