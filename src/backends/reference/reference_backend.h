// Scalar and in double precision: the standard that tests hold the other back ends to.
#pragma once

#include <memory>

#include "backends/reference/tensor.h"
#include "graph/graph.h"
#include "runtime/backend.h"

namespace tightfit {

std::unique_ptr<Backend> make_reference_backend();

namespace reference {

// A graph's outputs in full precision, which finite differences need.
Tensors evaluate(const Graph& graph, const Tensors& inputs, Extents extents);

// Row-major bytes of a type, to and from doubles.
void decode(DType dtype, std::span<const std::byte> bytes, std::span<double> values);
void encode(DType dtype, std::span<const double> values, std::span<std::byte> bytes);

}  // namespace reference
}  // namespace tightfit
