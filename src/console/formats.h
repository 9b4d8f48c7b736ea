// Formats messages, metrics and progress for standard error.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/observer.h"

namespace tightfit {

// Gives "label: " and the message, with later lines indented and control characters escaped. On a terminal, its
// sentences are wrapped.
std::string labelled(std::string_view label, std::string_view message);
// "loss 0.3120  accuracy 0.8710  ..."
std::string format_metrics(const Metrics& metrics);
std::string format_progress(const Progress& progress, size_t memory_bytes);

}  // namespace tightfit
