#include "train/objective.h"

namespace tightfit {

Objective::Objective(const TrainOptions& /*options*/, const Dataset& data, std::span<const uint32_t> /*training_rows*/)
    : data_(&data) {}

std::span<const Example> Objective::examples(std::span<const uint32_t> rows) {
  return buffers_.at(calls_++ % 2).gather(*data_, rows);
}

std::optional<double> Objective::prior_loss(std::span<const Example> /*step*/) const { return std::nullopt; }

}  // namespace tightfit
