// Decides which metrics are left out of the tables that people read. The JSON results always have them all.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/labels/label_scheme.h"

namespace tightfit {

// Names the metric that always equals the loss, or gives "" if there is none.
std::string_view twin_of_loss(const LabelScheme& labels);

// Names the metrics that mean nothing for these labels, or that always equal another. `chosen` is never among them.
std::vector<std::string> metrics_to_hide(const LabelScheme& labels, std::string_view chosen);

}  // namespace tightfit
