// Off Google Cloud, libtpu's start-up asks the cloud's metadata server for ever, unless it is told not to. So it is
// loaded either where there are chips, or with TPU_SKIP_MDS_QUERY set.
#pragma once

#include <memory>

#include "backends/xla/discovery/discovery.h"

namespace tightfit {

Finding survey_tpu();
// libtpu alone, for a TPU that is not attached.
Finding survey_tpu_compiler();

// Only after `survey_tpu` has found no obstacle.
std::unique_ptr<pjrt::Devices> attach_tpu(const pjrt::PluginRequest& request);
std::unique_ptr<pjrt::Devices> describe_tpu(pjrt::PluginRequest request, const TpuTarget& target);

}  // namespace tightfit
