// The pieces that messages are made of. Users' text passes through here on its way to a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tightfit {

// The length of the longest start of `text` that is valid UTF-8.
size_t valid_utf8_prefix(std::string_view text);
std::string ascii_lowercase(std::string_view text);

// Control characters and invalid bytes become escapes such as \x1b.
std::string printable(std::string_view text);
// Printable, in double quotes, and cut short if long.
std::string in_quotes(std::string_view text);
// "a", "b" and "c"; a long list is cut short.
std::string quoted_list(std::span<const std::string> items);

// Puts a word in single quotes, unless a shell would read it as it is.
std::string for_a_shell(std::string_view word);

// 12,345
std::string with_commas(int64_t number);
// "1 row", "12,345 rows"
std::string counted(int64_t number, std::string_view noun);

// The known word that `word` is probably a misspelling of, or "".
std::string closest_word(std::string_view word, std::span<const std::string> known);

}  // namespace tightfit
