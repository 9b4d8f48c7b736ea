#include "data/rows/letter_case.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace tightfit {
namespace {

constexpr size_t kShortestSequence = 10;
constexpr size_t kLettersLookedAt = 64;
constexpr char kToUpper = 'a' - 'A';

enum class Letter : uint8_t { other, base, ambiguous };

constexpr std::array<Letter, 256> kLetters = [] {
  std::array<Letter, 256> letters{};
  const auto mark = [&](std::string_view capitals, Letter kind) {
    for (const char capital : capitals) letters.at(capital) = letters.at(capital + kToUpper) = kind;
  };
  mark("ACGTUN", Letter::base);
  mark("RYSWKMBDHV", Letter::ambiguous);  // IUPAC's codes
  letters['-'] = Letter::base;
  return letters;
}();

bool starts_as_sequence(std::string_view text) {
  text = text.substr(0, kLettersLookedAt);
  size_t ambiguous = 0;
  for (const char byte : text) {
    const Letter letter = kLetters[static_cast<unsigned char>(byte)];
    if (letter == Letter::other) return false;
    ambiguous += letter == Letter::ambiguous ? 1 : 0;
  }
  return text.size() >= kShortestSequence && 10 * ambiguous <= text.size();
}

bool is_lower_case(char byte) { return byte >= 'a' && byte <= 'z'; }

// Tests eight letters at a time, since it sees a whole genome. The ASCII bytes from 0x60 have two bits in common.
bool has_lower_case(std::string_view sequence) {
  for (uint64_t word = 0; sequence.size() >= sizeof word; sequence.remove_prefix(sizeof word)) {
    std::memcpy(&word, sequence.data(), sizeof word);
    if ((word & (word >> 1U) & 0x2020202020202020U) != 0) break;
  }
  return std::ranges::any_of(sequence, is_lower_case);
}

}  // namespace

void make_uppercase(std::span<char> text) {
  const auto convert = [](auto part) {
    for (char& byte : part) byte = static_cast<char>(is_lower_case(byte) ? byte - kToUpper : byte);
  };
  // The compiler vectorises a loop of a fixed length.
  constexpr size_t kBlock = 32;
  for (; text.size() >= kBlock; text = text.subspan(kBlock)) convert(text.first<kBlock>());
  convert(text);
}

void CaseCensus::add(const RowChunk& chunk) {
  for (const StringList* texts : {&chunk.first, &chunk.second}) {
    for (size_t row = 0; row < texts->size(); ++row) add((*texts)[row]);
  }
}

void CaseCensus::add(std::string_view text) {
  text = trimmed(text);
  texts_ += text.empty() ? 0 : 1;
  if (!starts_as_sequence(text)) return;
  ++sequences_;
  has_lower_case_ = has_lower_case_ || has_lower_case(text);
}

bool CaseCensus::calls_for_uppercase(const Tokenizer& tokenizer) const {
  if (!has_lower_case_ || 2 * sequences_ <= texts_) return false;
  const std::vector<int32_t> lower = tokenizer.encode(TextRow{"gattacacgtgc"}, {}).ids;
  const std::vector<int32_t> upper = tokenizer.encode(TextRow{"GATTACACGTGC"}, {}).ids;
  // A vocabulary may know only the lower case.
  const int32_t unknown = tokenizer.unknown_id().value_or(-1);
  return lower != upper && std::ranges::count(upper, unknown) <= std::ranges::count(lower, unknown);
}

std::string letter_case_warning(std::string_view files) {
  return fmt::format(
      "the texts of {} look like DNA or RNA with lower-case letters, as in a soft-masked genome, and the tokenizer "
      "gives those other tokens than capitals.\nPass --uppercase, unless the model is meant to tell the two apart.",
      files);
}

}  // namespace tightfit
