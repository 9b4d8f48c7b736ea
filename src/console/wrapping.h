// Fits lines of text to a terminal. `wrapped` itself is declared in tightfit/messages.h, for the front ends.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tightfit {

// Returns nothing if the descriptor is no terminal. Logs and scripts search such a stream, so its lines stay whole.
std::optional<size_t> terminal_width(int descriptor);

// Lays out a line of the header or of the ending, with the value in a column of its own.
std::string fact_line(std::string_view name, std::string_view value, std::optional<size_t> width);

// Lays out the line `next` from words that are quoted for a shell. Each break gets a backslash, so it can be pasted.
std::string next_line(std::span<const std::string> words, std::optional<size_t> width);

}  // namespace tightfit
