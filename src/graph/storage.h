// What the user may choose about a built model's parameters. Its graphs go on reading f32.
#pragma once

#include "graph/model.h"

namespace tightfit {

// The first `stages` stages' parameters are not trained, unless a later stage reads them too.
void freeze(Model& model, size_t stages);

// Keeps the body's trained matrices, with their gradients and moments, in bf16. Vectors and the head stay f32.
void narrow_state(Model& model);

}  // namespace tightfit
