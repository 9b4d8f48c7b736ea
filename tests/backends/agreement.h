#pragma once

#include "op_cases.h"
#include "runtime/backend.h"

namespace tightfit {

// The case with its backward pass if it has one, both with and without donated inputs.
std::vector<OpCase> forms_of(const OpCase& c);

// Runs the case on the back end, which must give `expected` and leave its inputs alone.
void expect_agreement(Backend& backend, const OpCase& c, const reference::Tensors& expected);

}  // namespace tightfit
