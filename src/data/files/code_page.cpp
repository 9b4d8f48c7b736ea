#include "data/files/code_page.h"

#include <uchardet/uchardet.h>

#include <algorithm>
#include <array>
#include <memory>

#include "data/files/text_converter.h"

namespace tightfit {
namespace {

constexpr size_t kLongestWord = 256;
// uchardet gives no confidence. With fewer different words than this, it often takes Dutch or Italian for Central
// European.
constexpr size_t kWordsToBeSure = 40;
// These are the euro sign, the ellipsis, quotes, the bullet, dashes and the no-break space. They tell nothing of a
// language, and uchardet would take them for the letters that DOS and Mac OS had there.
constexpr std::string_view kWindowsPunctuation = "\x80\x85\x91\x92\x93\x94\x95\x96\x97\xa0";
// uchardet's other answers are often a neighbour of the real code page, which differs in a few characters.
constexpr auto kTrustedAnswers =
    std::to_array<std::string_view>({"WINDOWS-", "KOI8-R", "SHIFT_JIS", "EUC-", "UHC", "GB18030", "BIG5"});

bool is_telling(char byte) {
  return static_cast<unsigned char>(byte) >= 0x80 && kWindowsPunctuation.find(byte) == std::string_view::npos;
}

// Returns whether Windows-1252 would put a sign such as a pound or a superscript between two letters.
bool has_symbol_in_a_word(std::string_view text) {
  constexpr std::string_view kSymbols = "\x82\x84\x87\x88\xa3\xa5\xaf\xb1\xb3\xb6\xb9\xbf";
  for (size_t at = 1; at + 1 < text.size(); ++at) {
    if (kSymbols.find(text[at]) != std::string_view::npos && text[at - 1] != ' ' && text[at + 1] != ' ') return true;
  }
  return false;
}

// uchardet often gives a DOS or Mac code page for Dutch or English. Text that really is in one has most of its accented
// letters below 0xAB, where Windows has signs.
bool is_western_taken_for_dos_or_mac(std::string_view answer, std::string_view values) {
  constexpr std::string_view kCommonSigns = "\xab\xae\xb0\xbb";
  const auto is_high = [&](char byte) {
    return static_cast<unsigned char>(byte) >= 0xc0 || kCommonSigns.find(byte) != std::string_view::npos;
  };
  return (answer == "IBM852" || answer == "IBM865" || answer == "MAC-CENTRALEUROPE") &&
         std::ranges::all_of(values, is_high);
}

std::string ask_uchardet(std::string_view text) {
  const std::unique_ptr<uchardet, void (*)(uchardet_t)> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), std::to_address(text.begin()), text.size());
  uchardet_data_end(detector.get());
  return uchardet_get_charset(detector.get());
}

}  // namespace

bool CodePageSample::add(std::string_view bytes) {
  bool is_new = false;
  for (const char byte : bytes) {
    // In Shift JIS, GBK and Big5, the second byte of a character may be any from '@'.
    if (static_cast<unsigned char>(byte) < '@') {
      is_new |= end_word();
    } else if (word_.size() < kLongestWord) {
      word_ += byte;
    }
  }
  return is_new;
}

bool CodePageSample::end_word() {
  const size_t known = values_.size();
  for (const char byte : word_) {
    if (is_telling(byte) && values_.find(byte) == std::string::npos) values_ += byte;
  }
  const bool is_new = values_.size() > known;
  if (is_new || (!is_full() && std::ranges::any_of(word_, is_telling))) {
    words_.append(word_).push_back(' ');
    if (different_words_.size() < kWordsToBeSure) different_words_.insert(word_);
  }
  word_.clear();
  return is_new;
}

CodePage CodePageSample::detect() const {
  CodePage western = {std::string(kWesternCodePage), true};
  std::string text = words_;
  if (std::ranges::any_of(word_, is_telling)) text.append(word_).push_back(' ');
  if (text.empty()) return western;
  const std::string name = ask_uchardet(text);
  const bool has_many_words = different_words_.size() >= kWordsToBeSure;
  // From a few words, uchardet may take Polish for a Western language.
  CodePage if_western = has_many_words || !has_symbol_in_a_word(text) ? western : CodePage{};
  // Latin-1 lacks only the characters that Windows added to it.
  if (name == "ISO-8859-1" || is_western_taken_for_dos_or_mac(name, values_)) return if_western;
  const std::optional<std::string> decoded = name.empty() ? std::nullopt : in_utf8(text, name);
  if (!decoded) return {};
  if (decoded == in_utf8(text, western.name)) return if_western;
  const auto is_it = [&](std::string_view start) { return name.starts_with(start); };
  return {name, has_many_words && std::ranges::any_of(kTrustedAnswers, is_it)};
}

}  // namespace tightfit
