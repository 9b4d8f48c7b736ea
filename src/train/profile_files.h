#pragma once

#include "runtime/profile.h"
#include "train/observer.h"
#include "train/run_folder.h"

namespace tightfit {

// Shows the largest costs, and writes all of them and the trace.
void report_profile(const Profile& profile, const RunFolder& out, Observer& observer);

}  // namespace tightfit
