#include "base/wording.h"
#include "tightfit/messages.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

namespace tightfit {
namespace {

constexpr size_t kLongestQuote = 60;
constexpr size_t kLongestList = 12;

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

// The bytes of the character that starts `text`, or 0 if it is not valid UTF-8.
size_t character_bytes(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t bytes = size_t{2} + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (text.size() < bytes || !std::ranges::all_of(text.substr(1, bytes - 1), is_continuation)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (lead == 0xe0 && second < 0xa0) || (lead == 0xf0 && second < 0x90);
  const bool no_character = (lead == 0xed && second >= 0xa0) || (lead == 0xf4 && second >= 0x90);
  return overlong || no_character ? 0 : bytes;
}

// Most text is ASCII, and is checked so many bytes at a time.
constexpr size_t kAsciiRun = 2 * sizeof(uint64_t);

bool starts_with_ascii(std::string_view text) {
  if (text.size() < kAsciiRun) return false;
  std::array<uint64_t, 2> words{};
  std::memcpy(words.data(), text.data(), kAsciiRun);
  return ((words[0] | words[1]) & 0x8080808080808080U) == 0;
}

bool is_control(std::string_view character) {
  const auto lead = static_cast<unsigned char>(character[0]);
  return lead < 0x20 || lead == 0x7f || (lead == 0xc2 && static_cast<unsigned char>(character[1]) < 0xa0);
}

// Insertions, deletions, substitutions and swaps of neighbours each count one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> above(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    std::swap(older, above);
    std::swap(above, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

size_t valid_utf8_prefix(std::string_view text) {
  size_t at = 0;
  while (at < text.size()) {
    const size_t bytes = starts_with_ascii(text.substr(at)) ? kAsciiRun : character_bytes(text.substr(at));
    if (bytes == 0) break;
    at += bytes;
  }
  return at;
}

std::string ascii_lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const size_t bytes = character_bytes(text);
    const std::string_view character = text.substr(0, std::max<size_t>(bytes, 1));
    if (bytes > 0 && !is_control(character)) {
      shown += character;
    } else if (character == "\n" || character == "\t") {
      shown += character == "\n" ? "\\n" : "\\t";
    } else {
      for (const char byte : character) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(character.size());
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  size_t kept = std::min(text.size(), kLongestQuote);
  while (kept > 0 && kept < text.size() && is_continuation(text[kept])) --kept;
  return fmt::format("\"{}{}\"", printable(text.substr(0, kept)), kept < text.size() ? "..." : "");
}

std::string quoted_list(std::span<const std::string> items) {
  const size_t shown = items.size() > kLongestList ? kLongestList / 2 : items.size();
  std::string list;
  for (size_t i = 0; i < shown; ++i) {
    if (i > 0) list += i + 1 == items.size() ? " and " : ", ";
    list += in_quotes(items[i]);
  }
  return shown < items.size() ? fmt::format("{} and {} more", list, items.size() - shown) : list;
}

std::string for_a_shell(std::string_view word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string_view::npos) return std::string(word);
  std::string quoted = "'";
  for (const char byte : word) quoted += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
  return quoted + "'";
}

std::string with_commas(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string suggestion(std::string_view word, std::span<const std::string> known, std::string_view otherwise) {
  const std::string closest = closest_word(word, known);
  return closest.empty() ? std::string(otherwise) : "Did you mean " + closest + "?";
}

std::string closest_word(std::string_view word, std::span<const std::string> known) {
  const std::string typed = ascii_lowercase(word);
  const size_t tolerance = (typed.size() + 1) / 3;
  std::string best;
  size_t best_distance = tolerance + 2;
  for (const std::string& candidate : known) {
    if (candidate.size() > kLongestQuote) continue;
    const std::string lower = ascii_lowercase(candidate);
    size_t distance = edit_distance(typed, lower);
    if (distance > tolerance) {
      // A part of a name, or a name with more attached, ranks after every typo.
      const bool overlaps = lower.find(typed) != std::string::npos || typed.find(lower) != std::string::npos;
      if (!overlaps || std::min(typed.size(), lower.size()) < 3) continue;
      distance = tolerance + 1;
    }
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace tightfit
