// Figures as people read them.
#pragma once

#include <cstddef>
#include <string>

#include "train/observer.h"

namespace tightfit {

// "45s", "3m07s", "2h05m"
std::string format_duration(double seconds);
// "loss 0.3120  accuracy 0.8710  ..."
std::string format_metrics(const Metrics& metrics);
std::string format_progress(const Progress& progress, size_t memory_bytes);

}  // namespace tightfit
