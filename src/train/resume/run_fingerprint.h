// Tells whether a command asks for the same run as an earlier one.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "train/job/training_job.h"

namespace tightfit {

struct RunFingerprint {
  Json::Object options;   // those that change the result and name no file
  Json::Object contents;  // a digest of each input, under the keys of `content_keys.h`

  std::string digest() const;
};

// This reads all of the model's weights.
RunFingerprint fingerprint_of(const TrainingJob& job);
// Returns phrases such as "--lr was 2e-05, and is 0.001". There are none for the same run.
std::vector<std::string> differences(const RunFingerprint& earlier, const RunFingerprint& now);

}  // namespace tightfit
