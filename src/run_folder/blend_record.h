// Reads and writes the list of runs in a blend's `config.json`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/json.h"

namespace tightfit {

inline constexpr std::string_view kBlendKey = "blend";
// A merge has a model of its own, and lists its runs under this key only for people to read.
inline constexpr std::string_view kMergeKey = "merge";

struct BlendedRun {
  Path folder;
  double weight = 1;
};

// It changes when the run is trained further, or again with other options or data. It is empty if the folder has no
// records.
std::string identity_of_run(const Path& folder);

// The runs are named relative to `out`, so that they can all be moved together.
Json blend_json(const Path& out, std::span<const BlendedRun> runs);
// Returns the runs that have a weight, or none if the folder is no blend. Refuses a run that is gone or has been
// replaced.
std::vector<BlendedRun> blended_runs(const Path& folder);

}  // namespace tightfit
