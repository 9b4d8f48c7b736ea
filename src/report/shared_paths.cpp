#include "report/shared_paths.h"

#include <algorithm>
#include <climits>

#include "base/files.h"
#include "run_folder/run_folder.h"

namespace tightfit {
namespace {

constexpr std::string_view kBeforeAPath = " \n\t'\"(=:,";
constexpr std::string_view kAfterAName = " \n\t'\"):,;./";

// The length of the longest start of `text` that names something on the disk; 0 for none but the root.
size_t existing_length(std::string_view text) {
  text = text.substr(0, std::min<size_t>(text.find('\n'), PATH_MAX));
  size_t length = 0;
  for (size_t end = 2; end <= text.size(); ++end) {
    if (text[end - 1] == '/' || (end < text.size() && kAfterAName.find(text[end]) == std::string_view::npos)) continue;
    if (is_taken(text.substr(0, end))) {
      length = end;
    } else if (end < text.size() && text[end] == '/') {
      break;
    }
  }
  return length;
}

std::string shown(const Path& path) {
  std::error_code error;
  const Path here = std::filesystem::current_path(error);
  // From the root, a relative path would tell as much as an absolute one.
  if (error || !here.has_relative_path() || !lies_in(path, here)) return path.filename();
  return relative(path, here, error);
}

}  // namespace

std::string without_absolute_paths(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const bool may_start = text[at] == '/' && (at == 0 || kBeforeAPath.find(text[at - 1]) != std::string_view::npos);
    const size_t length = may_start ? existing_length(text.substr(at)) : 0;
    if (length == 0) {
      result += text[at++];
    } else {
      result += shown(text.substr(at, length));
      at += length;
    }
  }
  return result;
}

}  // namespace tightfit
