#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/files.h"

namespace tightfit {

// Refuses a file of weights that is not as its format requires.
[[noreturn]] void damaged(const InputFile& file, std::string_view fault);

// Reads a part of a file from front to back, and refuses any read that would leave it.
class FileCursor {
 public:
  // `part` names it in an error, and must outlive the cursor.
  FileCursor(const InputFile& file, uint64_t begin, uint64_t bytes, std::string_view part);

  const InputFile& file() const { return file_; }
  uint64_t position() const { return position_; }
  uint64_t left() const { return end_ - position_; }

  // Little-endian.
  template <class Number>
  Number number() {
    static_assert(std::endian::native == std::endian::little);
    std::array<char, sizeof(Number)> bytes{};
    read(bytes);
    return std::bit_cast<Number>(bytes);
  }
  std::string text(uint64_t bytes);
  void skip(uint64_t bytes);

 private:
  void require(uint64_t bytes) const;
  void read(std::span<char> out);

  const InputFile& file_;
  std::string_view part_;
  uint64_t position_;
  uint64_t end_;
  std::array<char, 4096> buffer_{};
  uint64_t buffer_begin_ = 0;
  uint64_t buffer_end_ = 0;
};

}  // namespace tightfit
