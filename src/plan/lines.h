#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tightfit {

struct LineRules {
  int64_t length = 0;
  int64_t most_rows = 0;
};

// Packs rows into few lines, with no row crossing a line: longest first, each into the fullest line that takes it.
class LinePacker {
 public:
  struct Spot {
    uint32_t row;
    int32_t line;
    int32_t first;  // in the line
  };

  explicit LinePacker(LineRules rules) : rules_(rules) {}

  // A spot for each row, by line and then by place in it. Valid until the next call. No row is longer than a line.
  std::span<const Spot> pack(std::span<const int32_t> lengths);
  int64_t lines() const { return std::ssize(lines_); }

 private:
  struct Line {
    int32_t tokens = 0;
    int32_t rows = 0;
    int32_t next = -1;  // with as much room
  };

  int32_t take_line_with_room(int32_t tokens);

  LineRules rules_;
  std::vector<Spot> spots_;
  std::vector<Line> lines_;
  std::vector<int32_t> first_with_room_;  // by the room left; -1 for none
};

}  // namespace tightfit
