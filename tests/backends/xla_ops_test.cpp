#include <gtest/gtest.h>
#include <algorithm>
#include <cmath>

#include "agreement.h"
#include "backends/reference/reference_backend.h"
#include "xla_cpu.h"

namespace tightfit {
namespace {

class XlaOpCases : public testing::TestWithParam<OpCase> {};

TEST_P(XlaOpCases, AgreeWithTheReference) {
  const auto backend = xla_cpu(1);
  for (const OpCase& form : forms_of(GetParam())) {
    expect_agreement(*backend, form, reference::evaluate(form.graph, form.inputs, kCaseExtents));
  }
}

// Every score of a query is raised by 2^12, where f16 counts in fours, as some decoders' biases raise them.
TEST(XlaAttention, IsExactInF16WhereScoresAreLarge) {
  const std::vector<OpCase> cases = f16_op_cases();
  OpCase c = *std::ranges::find(cases, "causal_f16_window0", &OpCase::name);
  for (const size_t input : {0, 1}) {
    reference::Tensor& x = c.inputs[input];
    x.each([&](int64_t i, int64_t j) { x(i, j) = j % 10 == 0 ? 64 : j % 10 < 5 ? std::round(x(i, j)) : 0; });
  }
  c = with_gradients(c, false);
  // Those of the queries and keys are such large numbers times what is left of rounding, on any back end.
  c.graph.outputs = {c.graph.outputs.front(), c.graph.outputs.back()};
  expect_agreement(*xla_cpu(1), c, reference::evaluate(c.graph, c.inputs, kCaseExtents));
}

INSTANTIATE_TEST_SUITE_P(All, XlaOpCases, testing::ValuesIn(op_cases()), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(F16, XlaOpCases, testing::ValuesIn(f16_op_cases()), testing::PrintToStringParamName());

}  // namespace
}  // namespace tightfit
