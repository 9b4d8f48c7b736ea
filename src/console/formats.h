// Figures as people read them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/observer.h"

namespace tightfit {

// "label: " and the message, with later lines indented and control characters escaped.
std::string labelled(std::string_view label, std::string_view message);
// "loss 0.3120  accuracy 0.8710  ..."
std::string format_metrics(const Metrics& metrics);
std::string format_progress(const Progress& progress, size_t memory_bytes);

}  // namespace tightfit
