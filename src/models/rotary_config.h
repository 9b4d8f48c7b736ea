// Reads the options of rotary positions, in the spellings of Transformers 4 and 5.
#pragma once

#include <cstdint>
#include <vector>

#include "base/json.h"

namespace tightfit {

struct RotaryConfig {
  std::vector<float> frequencies;
  float amplitude = 1;   // of the cosines and the sines
  int64_t unturned = 0;  // features at the end of each head
  double stretch = 1;    // how many times "max_position_embeddings" a row may be
  // Under LongRoPE, a row of more tokens than `trained_length` has these frequencies instead.
  std::vector<float> long_frequencies;
  int64_t trained_length = 0;
  // The same angles as "rope_theta" and "rope_scaling" give them. The second is null for plain ones.
  double theta = 0;
  Json scaling;
  double turned_share = 1;  // as "partial_rotary_factor" gives it

  // Transformers 4 ignores "rope_parameters", and would take its default angles.
  void add_older_keys(Json& config) const {
    config.set("rope_theta", theta);
    config.set("rope_scaling", scaling);
  }
};

struct RotarySizes {
  int64_t head_size;
  int64_t positions;  // the config's "max_position_embeddings"
};

// Reads "rope_parameters", or the older "rope_theta" and "rope_scaling". Refuses a kind that is not implemented.
RotaryConfig read_rotary(const JsonFields& config, RotarySizes sizes);
// Phi-3 may also turn only a part of each head, and its one kind of scaling is LongRoPE.
RotaryConfig read_phi_rotary(const JsonFields& config, RotarySizes sizes);

// Where each kind of layer has angles of its own.
struct LayerRotary {
  const char* layer_type;  // its key in "rope_parameters"
  const char* theta_key;   // in Transformers 4
  double theta;            // where neither is given
  bool takes_rope_scaling = false;
};
RotaryConfig read_layer_rotary(const JsonFields& config, const LayerRotary& layer, RotarySizes sizes);

}  // namespace tightfit
