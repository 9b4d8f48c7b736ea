#include "train/data_warnings.h"

namespace tightfit {

std::vector<std::string> data_warnings(const TrainOptions& /*options*/, const TrainingData& /*data*/) { return {}; }

}  // namespace tightfit
