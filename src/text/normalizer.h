#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace tightfit::text {

// Rewrites a text before it is cut into words.
class Normalizer {
 public:
  using Step = std::function<std::string(std::string_view)>;

  explicit Normalizer(const JsonFields& pipeline);

  std::string operator()(std::string_view text) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace tightfit::text
