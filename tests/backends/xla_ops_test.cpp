#include <gtest/gtest.h>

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

INSTANTIATE_TEST_SUITE_P(All, XlaOpCases, testing::ValuesIn(op_cases()), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(F16, XlaOpCases, testing::ValuesIn(f16_op_cases()), testing::PrintToStringParamName());

}  // namespace
}  // namespace tightfit
