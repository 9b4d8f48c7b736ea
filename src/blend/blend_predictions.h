// Weighs the stored predictions of several runs, and writes their tables. It loads no model.
#pragma once

#include "base/observer.h"
#include "tightfit/options.h"
#include "tightfit/results.h"

namespace tightfit {

BlendResult blend_predictions(const BlendOptions& options, Observer& observer);

}  // namespace tightfit
