#include "base/frames.h"

#include <fmt/format.h>

#include "tightfit/launch_manifest.h"

namespace tightfit {

std::optional<Frame> frame_named(const Path& name) {
  const auto& frames = launch_manifest().frames;
  const auto found = frames.find(name.native());
  if (found == frames.end()) return std::nullopt;
  return Frame{found->second.file, found->second.is_texts};
}

Path file_of(const Path& name) {
  const std::optional<Frame> frame = frame_named(name);
  return frame ? frame->file : name;
}

std::string line_in(const Path& name, int64_t line) {
  return frame_named(name) ? fmt::format("row {}", line - 1) : fmt::format("line {}", line);
}

}  // namespace tightfit
