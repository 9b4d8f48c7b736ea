#include "plan/lines.h"

#include <algorithm>
#include <utility>

namespace tightfit {

std::span<const LinePacker::Spot> LinePacker::pack(std::span<const int32_t> lengths) {
  spots_.clear();
  lines_.clear();
  first_with_room_.assign(rules_.length + 1, -1);
  for (uint32_t row = 0; row < lengths.size(); ++row) spots_.push_back({.row = row});
  std::ranges::sort(spots_, {}, [&](const Spot& spot) { return std::pair(-lengths[spot.row], spot.row); });
  for (Spot& spot : spots_) {
    spot.line = take_line_with_room(lengths[spot.row]);
    Line& line = lines_[spot.line];
    spot.first = line.tokens;
    line.tokens += lengths[spot.row];
    if (++line.rows < rules_.most_rows)
      line.next = std::exchange(first_with_room_[rules_.length - line.tokens], spot.line);
  }
  std::ranges::sort(spots_, {}, [](const Spot& spot) { return std::pair(spot.line, spot.first); });
  return spots_;
}

int32_t LinePacker::take_line_with_room(int32_t tokens) {
  for (int32_t& first : std::span(first_with_room_).subspan(tokens)) {
    if (first >= 0) return std::exchange(first, lines_[first].next);
  }
  lines_.emplace_back();
  return static_cast<int32_t>(lines_.size() - 1);
}

}  // namespace tightfit
