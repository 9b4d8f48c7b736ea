#pragma once

#include "graph/model.h"
#include "optim/adamw.h"
#include "plan/recipe.h"
#include "runtime/program.h"

namespace tightfit {

// `batch` adds one micro-batch's loss to `Port::loss` and its gradients to the state. `update` adds the gradients'
// squared norm to `Port::squared_norm`, and takes one step. The host zeroes both ports before a step.
Program training_program(const Model& model, LossKind loss, const AdamWOptions& optimizer, const Recipe& recipe,
                         Capacity capacity);

enum class Packing : uint8_t {
  each_batch,  // into memory that the next stage reuses
  once         // in `setup`, for weights that will not change
};

// `batch` leaves one micro-batch's results in `Port::logits`.
Program prediction_program(const Model& model, Packing packing, Capacity capacity);

}  // namespace tightfit
