#include "text/charsmap.h"

#include <simdjson.h>

#include <cstring>

#include "text/component.h"
#include "text/unicode.h"

namespace tightfit::text {
namespace {

// `tokenizers` looks a grapheme up whole only below this length.
constexpr size_t kWholeGraphemeBytes = 6;

// The fields of a unit of the double array.
constexpr uint32_t kValueBit = uint32_t{1} << 31U;
constexpr uint32_t label_of(uint32_t unit) { return unit & (kValueBit | 0xffU); }
constexpr bool has_value(uint32_t unit) { return (unit & 0x100U) != 0; }
constexpr uint32_t offset_of(uint32_t unit) { return (unit >> 10U) << ((unit & 0x200U) >> 6U); }

constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::string encode_base64(std::string_view bytes) {
  std::string text;
  uint32_t buffer = 0;
  uint32_t bits = 0;
  for (const char byte : bytes) {
    buffer = buffer << 8U | static_cast<unsigned char>(byte);
    for (bits += 8; bits >= 6; bits -= 6) text += kDigits[buffer >> (bits - 6) & 0x3fU];
  }
  if (bits > 0) text += kDigits[buffer << (6 - bits) & 0x3fU];
  return text.append((4 - text.size() % 4) % 4, '=');
}

std::string decode_base64(std::string_view text, std::string_view place) {
  std::string bytes;
  uint32_t buffer = 0;
  uint32_t bits = 0;
  for (const char letter : text.substr(0, text.find_last_not_of('=') + 1)) {
    const size_t digit = kDigits.find(letter);
    if (digit == std::string_view::npos) refuse_damaged(place, "the character map is not base64");
    buffer = buffer << 6U | static_cast<uint32_t>(digit);
    bits += 6;
    if (bits >= 8) {
      bits -= 8;
      bytes += static_cast<char>(buffer >> bits);
    }
  }
  return bytes;
}

// Characters replace one another one for one, and the last that was written uses up any that are left. Before the first
// there is none to do so, and `tokenizers` then takes every later character for an earlier one.
void count_replacement(std::string_view before, std::string_view after, CharactersUsed& used) {
  const size_t old_count = count_characters(before);
  const size_t new_count = count_characters(after);
  for (size_t i = 0; i < new_count; ++i) used.push_back(i < old_count ? 1 : 0);
  if (old_count > new_count && !used.empty()) used.back() += static_cast<uint32_t>(old_count - new_count);
}

}  // namespace

Json precompiled_normalizer(std::string_view charsmap) {
  return Json::Object{{"type", "Precompiled"}, {"precompiled_charsmap", encode_base64(charsmap)}};
}

Charsmap::Charsmap(const JsonFields& config) {
  const std::string blob = decode_base64(required_text(config, "precompiled_charsmap"), config.place());
  uint32_t trie_bytes = 0;
  if (blob.size() >= sizeof trie_bytes) std::memcpy(&trie_bytes, blob.data(), sizeof trie_bytes);
  if (trie_bytes == 0 || trie_bytes % sizeof(uint32_t) != 0 || trie_bytes > blob.size() - sizeof trie_bytes) {
    refuse_damaged(config.place(), "the character map is cut short");
  }
  units_.resize(trie_bytes / sizeof(uint32_t));
  std::memcpy(units_.data(), &blob[sizeof trie_bytes], trie_bytes);
  replacements_ = blob.substr(sizeof trie_bytes + trie_bytes);
  if (!simdjson::validate_utf8(replacements_)) refuse_damaged(config.place(), "the character map is not UTF-8");
}

// As in `tokenizers`, the shortest key that starts the chunk replaces all of it.
std::optional<std::string_view> Charsmap::replacement(std::string_view chunk) const {
  size_t node = offset_of(units_[0]);
  for (const char letter : chunk) {
    const auto byte = static_cast<unsigned char>(letter);
    node ^= byte;
    if (byte == 0 || node >= units_.size() || label_of(units_[node]) != byte) break;
    const uint32_t unit = units_[node];
    node ^= offset_of(unit);
    if (has_value(unit) && node < units_.size()) {
      const size_t start = units_[node] & ~kValueBit;
      if (start >= replacements_.size() || is_continuation(replacements_[start])) break;
      return &replacements_[start];
    }
  }
  return std::nullopt;
}

std::string Charsmap::operator()(std::string_view text, CharactersUsed* used) const {
  std::string out;
  out.reserve(text.size());
  if (used != nullptr) used->reserve(text.size());
  const auto write = [&](std::string_view before, std::string_view after) {
    out += after;
    if (used != nullptr) count_replacement(before, after, *used);
  };
  while (!text.empty()) {
    std::string_view grapheme = text.substr(0, grapheme_bytes(text));
    text.remove_prefix(grapheme.size());
    if (const auto whole = grapheme.size() < kWholeGraphemeBytes ? replacement(grapheme) : std::nullopt) {
      write(grapheme, *whole);
      continue;
    }
    while (!grapheme.empty()) {
      const std::string_view character = grapheme.substr(0, character_bytes(grapheme.front()));
      write(character, replacement(character).value_or(character));
      grapheme.remove_prefix(character.size());
    }
  }
  return out;
}

}  // namespace tightfit::text
