// Groups rows with equal tokens, which are one row to a model: a score is honest only if they are held out together.
#pragma once

#include "data/splits/groups.h"
#include "data/tokens/token_store.h"

namespace tightfit {

struct Repeats {
  Groups groups;
  size_t joins = 0;  // how many times two groups had to become one
};

// Starts from the given groups, or else from single rows, and merges those that contain equal rows.
Repeats join_repeats(const TokenStore& tokens, const Groups* given);

// Bounds the memory of `join_repeats` and its result.
size_t bytes_to_join_repeats(size_t rows);

}  // namespace tightfit
