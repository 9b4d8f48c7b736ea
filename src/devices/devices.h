// Turns the resource flags into the back end of a job.
#pragma once

#include "base/observer.h"
#include "learner/compute.h"
#include "tightfit/options.h"

namespace tightfit {

int thread_count(std::optional<int64_t> wanted);

// Refuses what `open_device` would refuse for the options alone. It looks at no hardware and loads nothing.
void check_resources(const Resources& resources);

// Decides every "auto", opens the device, and reports the header's lines on it and on the precision.
// On the CPU, a resumed run keeps its `earlier_precision`, which only the first rank need know.
Compute open_device(const Resources& resources, Observer& observer, const std::string& earlier_precision = "");
// Works like `open_device`, but the device may be one that is not attached.
Compute open_device_for_plan(const Resources& resources, Observer& observer);

}  // namespace tightfit
