#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"

namespace tightfit::text {

// Up to `count` bytes after the first `marker` in a file, if there is such a file and it has one.
// Reads in blocks, since an export asks this while the training state fills the memory.
std::optional<std::string> text_after(const Path& path, std::string_view marker, size_t count);

}  // namespace tightfit::text
