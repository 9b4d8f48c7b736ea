// What any file of text is checked for, whatever its format.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/files.h"

namespace tightfit {

// `head` is the file's first bytes, unpacked.
void refuse_binary_formats(const Path& path, std::string_view head);
// `place` names the text in a refusal.
void require_utf8(std::string_view text, const std::function<std::string()>& place);

// False for a pipe.
bool can_be_read_again(const Path& path);

}  // namespace tightfit
