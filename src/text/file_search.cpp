#include "text/file_search.h"

#include <algorithm>
#include <vector>

namespace tightfit::text {

std::optional<std::string> text_after(const Path& path, std::string_view marker, size_t count) {
  if (!is_present(path)) return std::nullopt;
  InputFile file(path);
  std::vector<char> block(size_t{1} << 16U);
  std::string window;
  size_t found = std::string::npos;
  while (const size_t read = file.read_next(block)) {
    if (found == std::string::npos) window.erase(0, window.size() - std::min(window.size(), marker.size()));
    found = window.append(block.data(), read).find(marker);
    if (found != std::string::npos && window.size() >= found + marker.size() + count) break;
  }
  if (found == std::string::npos) return std::nullopt;
  return window.substr(found + marker.size(), count);
}

}  // namespace tightfit::text
