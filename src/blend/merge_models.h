// Averages the weights of models that began alike into one model, for `blend --merge`.
#pragma once

#include "base/observer.h"
#include "tightfit/options.h"
#include "tightfit/results.h"

namespace tightfit {

// Each run has the same share, and so has each fold within its run. One block of one tensor is in memory at a time.
BlendResult merge_models(const BlendOptions& options, Observer& observer);

}  // namespace tightfit
