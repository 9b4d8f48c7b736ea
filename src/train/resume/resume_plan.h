// Decides what a command does with the runs that it has found. Deciding changes no file: the changes are a list, which
// `begin_run` applies once the weights have loaded.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/files.h"
#include "plan/recipe.h"
#include "run_folder/run_folder.h"
#include "train/resume/earlier_runs.h"
#include "train/resume/run_record.h"

namespace tightfit {

struct FolderAction {
  enum class Kind : uint8_t {
    remove_checkpoints,  // of every fold, in `from`
    start_replacement,   // in place of any earlier one
    remove_stale_files,
    write_config,
    move_checkpoint,  // the fold's newest, out of `from`
    write_record,
    remove_moved_checkpoints,  // those in `from`, unless that is where they have moved to
    copy_plan,                 // from the run in `from`
    copy_other_folds,          // into the replacement of one fold
    import_fold,               // from the run in `from`
    clear_fold_checkpoints,
  };

  Kind kind;
  int32_t fold = 0;
  Path from;
  Path checkpoints;  // those of the run in `from`
};

struct ResumePlan {
  // The run writes here. Under --overwrite this is a replacement inside --out, where the earlier run stays whole.
  RunFolder out;
  std::optional<int32_t> replaced_fold;  // if the replacement is of this fold alone
  RunRecord record;
  Path checkpoint_folder;
  bool continues = false;  // if so, its folds look for checkpoints
  std::vector<int32_t> folds_to_train;
  std::vector<int32_t> exported_folds;  // those whose exports it writes or copies
  std::optional<Recipe> precedent;      // the earlier run's plan, if that was for this device

  std::vector<FolderAction> actions;
  Path superseded_checkpoints;     // the earlier run's in --checkpoint-dir, which go when it has been replaced
  std::vector<Path> replaced;      // what is on disk already, and will be replaced or added to
  uint64_t earlier_run_bytes = 0;  // of the run that stays until this one has finished
};

// `record` describes this command as a new run. Refuses to resume an earlier run whose options or inputs differ.
ResumePlan plan_resume(EarlierRuns earlier, RunRecord record, std::span<const int32_t> wanted_folds);

}  // namespace tightfit
