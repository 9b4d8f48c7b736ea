// LAMB reads a tensor twice: for the norms of the whole, and then to update it.
#pragma once

#include "optim/adamw.h"

namespace tightfit {

// As `adamw_graph`. Each parameter is one of so many shards, which lie on as many devices.
Graph lamb_graph(const AdamWOptions& options, const Type& rates, std::span<const Parameter> parameters, int64_t shards);

// These two are for a tensor that is in memory a piece at a time.

// (step inputs, the piece's weight, gradient and two moments, norms) -> norms + the piece's
Graph lamb_piece_norms_graph(const AdamWOptions& options, const Type& rates, const Parameter& piece);
// (step inputs, key, the piece's four, the whole tensor's norms) -> the four, updated
Graph lamb_piece_graph(const AdamWOptions& options, const Type& rates, const Parameter& piece);

}  // namespace tightfit
