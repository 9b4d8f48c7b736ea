#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace tightfit::text {

// A stretch of text that is not empty.
struct Piece {
  std::string_view text;
  bool starts_row = false;

  Piece part(size_t begin, size_t end) const { return {text.substr(begin, end - begin), starts_row && begin == 0}; }
};

// A piece is valid only during the call.
using PieceSink = std::function<void(Piece)>;

// Cuts normalised text into words. They stream from step to step, so a long row is never held as a list of words.
class PreTokenizer {
 public:
  using Step = std::function<void(Piece, const PieceSink&)>;

  explicit PreTokenizer(const JsonFields& pipeline);

  // A sink that passes the words of each piece to `emit`. It refers to this object.
  PieceSink feeding(PieceSink emit) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace tightfit::text
