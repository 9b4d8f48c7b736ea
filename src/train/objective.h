#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "data/dataset.h"
#include "tightfit/options.h"

namespace tightfit {

// The host's side of the loss, for one fold's training rows.
class Objective {
 public:
  Objective(const TrainOptions& options, const Dataset& data, std::span<const uint32_t> training_rows);

  // A step's rows with their targets and weights. Valid until the call after the next, since a step may be unfinished.
  std::span<const Example> examples(std::span<const uint32_t> rows);
  // The loss that such a step would have from the best prediction that ignores the text.
  std::optional<double> prior_loss(std::span<const Example> step) const;

 private:
  const Dataset* data_;
  std::array<ExampleBuffer, 2> buffers_;
  size_t calls_ = 0;
};

}  // namespace tightfit
