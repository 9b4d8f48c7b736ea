#pragma once

#include "tightfit/options.h"
#include "train/compute.h"
#include "train/observer.h"

namespace tightfit {

int thread_count(std::optional<int64_t> wanted);

// The one place that knows the back ends.
Compute open_device(const Resources& resources);
// The header's lines on the device and the precision that `resources` will get.
void report_device(const Resources& resources, Observer& observer);

}  // namespace tightfit
