// Puts the sections of `report.html` together.
#pragma once

#include <chrono>
#include <string>

#include "run_folder/run_folder.h"
#include "train/resume/run_reporter.h"

namespace tightfit {

// The whole of report.html. `read_at` is when the run had read its tables.
std::string report_page(const RunFolder& out, const RunFindings& findings,
                        std::chrono::system_clock::time_point read_at);

}  // namespace tightfit
