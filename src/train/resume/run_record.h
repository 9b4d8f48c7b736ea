// Reads and writes `records/run.state`, by which a later command knows a run and its plan again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "run_folder/run_folder.h"
#include "train/job/training_job.h"
#include "train/resume/run_fingerprint.h"

namespace tightfit {

struct RunRecord {
  std::string id;  // the digest of its fingerprint, as that was first recorded
  RunFingerprint fingerprint;
  Path checkpoint_folder;   // absolute; empty for the run's own checkpoint/
  std::string planned_for;  // the device and the precision
  Recipe recipe;
  int64_t rules = kRules;
  std::optional<ChatFrame> chat;

  Path checkpoints_in(const RunFolder& run) const {
    return checkpoint_folder.empty() ? run.checkpoints() : checkpoint_folder;
  }
};

// Makes the record of a new run, which has no plan yet.
RunRecord record_of(const TrainingJob& job);
// It also lists the rows that the job trains on.
void write_record(const Path& file, const RunRecord& record, const TrainingJob& job);
// These return nothing if the run has no record. The first refuses a damaged one, and the second takes that as none.
std::optional<RunRecord> read_record(const Path& file);
std::optional<RunRecord> record_if_sound(const RunFolder& run);

}  // namespace tightfit
