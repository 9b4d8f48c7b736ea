// Finds the code page of a text that is not Unicode, by asking uchardet.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>

namespace tightfit {

inline constexpr std::string_view kWesternCodePage = "Windows-1252";

struct CodePage {
  std::string name;      // as iconv knows it; empty if uchardet has no idea
  bool is_sure = false;  // sure enough to use without asking the user
};

// Collects the words of a text that are not ASCII, since only they reveal its code page.
class CodePageSample {
 public:
  // `bytes` continue those of the last call. Returns true if they bring a byte value that the sample did not have.
  bool add(std::string_view bytes);
  bool is_full() const { return words_.size() >= kEnoughBytes; }
  CodePage detect() const;

 private:
  static constexpr size_t kEnoughBytes = size_t{1} << 16U;

  bool end_word();

  std::string words_;  // each with a space after it, and as often as it occurs
  std::set<std::string> different_words_;
  std::string word_;    // the unfinished word at the end of the last call
  std::string values_;  // each byte of `words_` that is not ASCII, once
};

}  // namespace tightfit
