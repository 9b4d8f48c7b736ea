// Decides the type in which a job multiplies.
#pragma once

#include <string>

#include "base/observer.h"
#include "devices/opened_device.h"
#include "tightfit/options.h"

namespace tightfit {

// Refuses a --precision that this kind of device lacks.
void check_precision(const Resources& resources, const DeviceName& name);

// `earlier` names the precision in which a resumed run has so far trained on the CPU, or is empty.
DType precision_for(const Resources& resources, const OpenedDevice& device, const std::string& earlier);

// Reports the header's line, and any faster choice.
void report_precision(DType precision, const OpenedDevice& device, Observer& observer);

}  // namespace tightfit
