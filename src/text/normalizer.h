#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "text/piece.h"

namespace tightfit::text {

// Rewrites a text before it is cut into words.
class Normalizer {
 public:
  using Step = std::function<Rewritten(Piece)>;

  explicit Normalizer(const JsonFields& pipeline);

  std::string operator()(std::string_view text) const;
  // The result is `piece` itself, or lies in `storage`.
  Piece apply(Piece piece, Rewritten& storage) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace tightfit::text
