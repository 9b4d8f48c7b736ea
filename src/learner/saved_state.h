// A Learner's tensors in a state file, bit for bit and in no layout, so that any plan can take them up.
#pragma once

#include <cstdint>

#include "io/state_file.h"
#include "learner/state_store.h"

namespace tightfit {

class WholeState;

// Frozen weights are never saved, and the word table only as compacted.
enum class Saved : uint8_t { weights, weights_and_moments };

uint64_t saved_bytes(const Model& model, Saved what);
// For the file's header: the tensors, in the order in which they are written.
Json list_tensors(const Model& model, Saved what);
void write_tensors(StateWriter& file, const Model& model, WholeState& state, Saved what);
void read_tensors(StateReader& file, std::span<const Json> listed, const Model& model, WholeState& state);

}  // namespace tightfit
