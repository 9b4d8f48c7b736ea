// Decides which matrices of a model's blocks are held in 4 bits, and in which format.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <string_view>
#include "graph/model.h"
#include "io/weight_files.h"
#include "model_files/model_folder.h"

namespace tightfit {

// What a job's header says of such a model.
inline constexpr std::string_view kHeldInFourBits = "the frozen linear layers are held in 4 bits";

// A matrix that bitsandbytes has quantised stays as it is. The others are rounded to NF4 if `quantizes` is set.
class FourBitMatrices {
 public:
  FourBitMatrices() = default;
  // It follows the folder's `quantizes`. Where the weights are not to be had, as for a plan, it goes by the config.
  explicit FourBitMatrices(const ModelFolder& folder, bool is_random = false);

  std::optional<FourBits> operator()(const Parameter& matrix) const;
  bool has_any() const { return quantizes || is_quantised_model_; }

  bool quantizes = false;

 private:
  bool is_quantised_model_ = false;
  std::shared_ptr<const Architecture> architecture_;
  std::shared_ptr<const WeightFiles> files_;
  std::vector<std::string> skipped_modules_;
};

}  // namespace tightfit
