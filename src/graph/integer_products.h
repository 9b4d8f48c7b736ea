// Turns the products of a model that was built in f32 into products of integers.
#pragma once

#include "graph/model.h"

namespace tightfit {

// Changes each linear layer of the blocks, unless `precision` is a float type. The embeddings and the head stay f32.
void quantise_products(Model& model, DType precision);

}  // namespace tightfit
