#pragma once

#include <cstddef>

#include "text/model.h"
#include "text/tokenizer.h"

namespace tightfit::text {

// Cuts two texts down to `room` tokens in all, the longer one first. A single text is a pair with an empty second.
void truncate_longest_first(Ids& first, Ids& second, size_t room, Truncate keep);

}  // namespace tightfit::text
