#pragma once

#include <functional>
#include <vector>

#include "base/json.h"
#include "text/piece.h"

namespace tightfit::text {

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
