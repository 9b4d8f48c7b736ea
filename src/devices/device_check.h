// Runs `tightfit devices --check` on one device.
#pragma once

#include "base/observer.h"
#include "devices/opened_device.h"
#include "tightfit/results.h"

namespace tightfit {

// Adds the trials and the timing to `report`. A trial that throws is a failed trial, and the others go on.
void check_device(const OpenedDevice& device, DeviceReport& report, Observer& observer);

}  // namespace tightfit
