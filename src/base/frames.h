// The Python package passes data in memory as files that have no name, so that nothing can be left behind. Flags and
// messages call each by its keyword, as in "<train>". The launch manifest says where they are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/files.h"

namespace tightfit {

struct Frame {
  Path file;      // JSON Lines, a .npy array, or room for a table to be written
  bool is_texts;  // a list of texts, which are in the column `text`
};

std::optional<Frame> frame_named(const Path& name);
// The path itself, unless it names a frame.
Path file_of(const Path& name);
// "line 3" of a file. In a frame that is "row 2", since Python counts from 0.
std::string line_in(const Path& name, int64_t line);

}  // namespace tightfit
