// Reports where the steps' time went, for --profile.
#pragma once

#include "base/observer.h"
#include "run_folder/run_folder.h"
#include "runtime/profile.h"

namespace tightfit {

// Shows the largest costs, and writes all of them and the trace.
void report_profile(const Profile& profile, const RunFolder& out, Observer& observer);

}  // namespace tightfit
