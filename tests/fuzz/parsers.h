#pragma once

#include <string_view>

#include "base/files.h"

namespace tightfit::fuzz {

// Reads one of an input's files, which are all in its folder. Refusing it is no fault.
using Parser = void (*)(const Path& file);

// Null for an unknown name.
Parser parser_named(std::string_view name);

}  // namespace tightfit::fuzz
