// What makes a run the same run, and how it was planned.
#pragma once

#include <optional>
#include <string>

#include "base/json.h"
#include "train/job/training_job.h"

namespace tightfit {

struct RunRecord {
  std::string id;           // a digest of the next two, as they were first recorded
  Json::Object options;     // those that change the result and name no file
  Json::Object contents;    // a digest of what each file holds, under its flag
  Path checkpoint_folder;   // absolute; empty for the run's own checkpoint/
  std::string planned_for;  // the device and the precision
  Recipe recipe;
  int64_t rules = kRules;
  const TrainingJob* job = nullptr;  // whose rows are written with it; null in one that was read
};

// Without a plan yet. `options` are all of them, as `config.json` has them.  Reads all the weights.
RunRecord record_of(const TrainingJob& job, const Json::Object& options);

// Those of the run that is gone on with, or else today's.
RunRules rules_of(const RunRecord* earlier);

// Each in words, such as "--lr was 2e-05, and is 0.001". Empty for the same run.
std::vector<std::string> differences(const RunRecord& earlier, const RunRecord& now);

void write_record(const Path& file, const RunRecord& record);
std::optional<RunRecord> read_record(const Path& file);

}  // namespace tightfit
