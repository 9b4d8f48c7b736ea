#pragma once

#include "runtime/tensor_store.h"
#include "train/word_table.h"

namespace tightfit {

// Streams one kind of state of every parameter into a safetensors file, with the word table whole again.
void export_state(const Path& file, const Model& model, StateKind kind, TensorStore& store, const WordTable& words);

}  // namespace tightfit
