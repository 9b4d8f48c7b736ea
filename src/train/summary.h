#pragma once

#include "base/json.h"
#include "tightfit/results.h"

namespace tightfit {

Json metrics_json(const Metrics& metrics);

}  // namespace tightfit
