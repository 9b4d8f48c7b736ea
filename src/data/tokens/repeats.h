// Rows with equal tokens are one row to a model, so a score is honest only if they are held out together.
#pragma once

#include "data/splits/groups.h"
#include "data/tokens/token_store.h"

namespace tightfit {

struct Repeats {
  Groups groups;
  size_t joins = 0;  // how many times two groups had to become one
};

// The given groups, or else single rows, joined wherever they have equal rows.
Repeats join_repeats(const TokenStore& tokens, const Groups* given);

// The most that this and its result take.
size_t bytes_to_join_repeats(size_t rows);

}  // namespace tightfit
