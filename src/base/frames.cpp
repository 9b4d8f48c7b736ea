#include "base/frames.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/variables.h"

namespace tightfit {

std::optional<Frame> frame_named(const Path& name) {
  constexpr const char* kVariable = "TIGHTFIT_FRAMES";
  if (!name.native().starts_with('<')) return std::nullopt;
  const JsonFields frames(Json::parse(variable(kVariable).value_or("{}"), kVariable), kVariable);
  const JsonFields frame = frames.object(name.native());
  if (!frame.has("file")) return std::nullopt;
  return Frame{frame.text("file", ""), frame.text("origin", ""), frame.has("texts")};
}

Path file_of(const Path& name) {
  const std::optional<Frame> frame = frame_named(name);
  return frame ? frame->file : name;
}

std::string line_in(const Path& name, int64_t line) {
  return frame_named(name) ? fmt::format("row {}", line - 1) : fmt::format("line {}", line);
}

}  // namespace tightfit
