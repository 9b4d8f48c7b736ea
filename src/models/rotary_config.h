#pragma once

#include <cstdint>
#include <vector>

#include "base/json.h"

namespace tightfit {

struct RotaryConfig {
  std::vector<float> frequencies;
  double stretch = 1;  // how many times "max_position_embeddings" a row may be
  // The same angles as "rope_theta" and "rope_scaling" give them. The second is null for plain ones.
  double theta = 0;
  Json scaling;
};

// Reads "rope_parameters", or the older "rope_theta" and "rope_scaling". Refuses a kind that is not implemented.
RotaryConfig read_rotary(const JsonFields& config, int64_t head_size);

}  // namespace tightfit
