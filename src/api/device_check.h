// What `tightfit devices --check` does on one device.
#pragma once

#include "api/opened_device.h"
#include "tightfit/results.h"
#include "train/observer.h"

namespace tightfit {

// Adds the trials and the timing to `report`. A trial that throws is a failed trial, and the others go on.
void check_device(const OpenedDevice& device, DeviceReport& report, Observer& observer);

}  // namespace tightfit
