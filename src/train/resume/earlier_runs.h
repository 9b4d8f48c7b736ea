// Locks --out, and reads the records of the runs that a command may resume.
#pragma once

#include <optional>

#include "base/disks.h"
#include "base/files.h"
#include "train/resume/run_record.h"
#include "train/settings/run_rules.h"
#include "train/settings/settings.h"

namespace tightfit {

struct EarlierRuns {
  ResumeSettings settings;  // a --resume-from that names --out has become --resume
  bool out_holds_a_run = false;
  std::optional<RunRecord> in_out;  // of the run in --out, unless all of it is to be overwritten
  std::optional<RunRecord> staged;  // of an unfinished replacement, which --resume may go on with
  std::optional<RunRecord> source;  // of the run in --resume-from
  std::optional<RunRecord> staged_in_source;

  // Returns the rules of the run that is resumed, or else the current ones.
  RunRules rules() const;
  // Returns the precision of the run that is resumed, if that was last on the CPU, and else "".
  std::string precision_on_cpu() const;
};

// Refuses what can be refused before the data is read.
EarlierRuns find_earlier_runs(ResumeSettings settings, FolderLock& lock);
// Creates --out and locks it, if it was not there for `find_earlier_runs` to lock.
void create_out(const EarlierRuns& earlier, FolderLock& lock);

bool is_same_folder(const Path& one, const Path& other);

}  // namespace tightfit
