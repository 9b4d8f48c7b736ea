// What the user may choose about a built model's parameters. Its graphs go on reading f32.
#pragma once

#include "graph/model.h"

namespace tightfit {

// The first `stages` stages' parameters are not trained, unless a later stage reads them too.
void freeze(Model& model, size_t stages);

// Only adapters and the head are trained.
void freeze_pretrained(Model& model);

// A frozen weight that is only ever packed as floats is kept in the type that it is packed to, which changes no result.
void narrow_frozen(Model& model);

// Keeps the body's trained matrices, with their gradients and moments, in bf16. Vectors and the head stay f32.
void narrow_state(Model& model);

}  // namespace tightfit
