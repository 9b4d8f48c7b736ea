#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "data/record_reader.h"

namespace tightfit {

// Tells CSV from TSV by the file's name and its first block, `head`, and refuses what is neither.
// A TSV file that can be read again is read through once, to learn whether its quotes are literal.
Dialect detect_dialect(const Path& path, std::string_view head);
char detect_delimiter(const Path& path, std::string_view head);

// `wanted` is what the file should be, such as "CSV or TSV".
void refuse_binary_formats(const Path& path, std::string_view head, std::string_view wanted);
// `place` names the text in a refusal.
void require_utf8(std::string_view text, const std::function<std::string()>& place);

// False for a pipe.
bool can_be_read_again(const Path& path);

}  // namespace tightfit
