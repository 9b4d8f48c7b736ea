// How GPT-2 and its heirs cut a text into words, and spell the bytes of each.
#pragma once

#include <string>
#include <string_view>

namespace tightfit::text {

inline constexpr std::string_view kGpt2Words =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// Whether `spelled_bytes` would change nothing.
bool spells_itself(std::string_view bytes);
// A printable byte is its own character, and the others are U+0100 and up.
std::string spelled_bytes(std::string_view bytes);

}  // namespace tightfit::text
