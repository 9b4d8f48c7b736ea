#pragma once

#include <string_view>

#include "data/record_reader.h"

namespace tightfit {

// Tells CSV from TSV by the file's name and its first block, `head`, and refuses what is neither.
// A TSV file that can be read again is read through once, to learn whether its quotes are literal.
Dialect detect_dialect(const Path& path, std::string_view head);

// False for a pipe.
bool can_be_read_again(const Path& path);

}  // namespace tightfit
