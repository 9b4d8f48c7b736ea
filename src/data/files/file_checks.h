// Declares the checks that apply to any text file, whatever its format.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/files.h"

namespace tightfit {

// `head` is the file's first bytes, after decompression.
void refuse_binary_formats(const Path& path, std::string_view head);
// `place` names the text in an error.
void require_utf8(std::string_view text, const std::function<std::string()>& place);

// Returns false for a pipe.
bool can_be_read_again(const Path& path);

}  // namespace tightfit
