// Saves and restores a Learner's tensors, bit for bit and unsharded, so that any plan can load them.
#pragma once

#include <cstdint>

#include "io/state_file.h"
#include "learner/state_store.h"

namespace tightfit {

class WholeState;

// Frozen weights are never saved, and the embedding table only for the token ids that have state.
enum class Saved : uint8_t { weights, weights_and_moments };

uint64_t saved_bytes(const Model& model, Saved what);
// Lists the tensors for the file's header, in the order in which they are written.
Json list_tensors(const Model& model, Saved what);
void write_tensors(StateWriter& file, const Model& model, WholeState& state, Saved what);
void read_tensors(StateReader& file, std::span<const Json> listed, const Model& model, WholeState& state);

}  // namespace tightfit
