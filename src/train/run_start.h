#pragma once

#include <optional>
#include <vector>

#include "base/disks.h"
#include "train/run_folder.h"
#include "train/run_record.h"
#include "train/run_reporter.h"

namespace tightfit {

// Decides what becomes of anything that is in --out, and holds that folder against other processes.
// Nothing is changed before `begin`.
class RunStart {
 public:
  // Refuses what can be refused before the data is read.
  explicit RunStart(const TrainOptions& options);

  const RunFolder& out() const { return out_; }
  // Refuses to go on with an earlier run that is not this one, and to replace a model that this one needs.
  void compare(const TrainingJob& job, RunRecord record);

  // The rest come after `compare`.

  bool continues() const { return own_ || donor_ || wishes_.resume; }
  const std::string& id() const { return record_.id; }
  bool replaces_its_source() const;
  // Whether the fold needs no more training.
  bool is_finished(int32_t fold) const;
  std::optional<Recipe> recorded_recipe() const;
  const Path& checkpoint_folder() const { return checkpoint_folder_; }
  // What is on disk already and will be replaced or added to.
  std::vector<Path> replaced() const;

  // Clears away what is replaced, brings in what --resume-from has, and records the run.
  void begin(const Json::Object& options, const std::optional<Recipe>& recipe, Observer& observer,
             RunReporter& reporter);
  // Removes the folder of checkpoints if none is left in it.
  void end() const;

 private:
  const RunRecord* earlier() const { return own_ ? &*own_ : donor_ ? &*donor_ : nullptr; }
  void hold_out();
  void check_free() const;
  void read_earlier_records();
  void require_same(const RunRecord& earlier, const Path& folder) const;
  bool holds_fold(int32_t fold) const;
  bool holds_other_folds() const;
  void check_sources() const;
  void check_fold_is_free() const;
  bool is_source(const Path& folder) const;
  void clear_what_is_stale() const;
  void clear_run() const;
  void clear_fold(int32_t fold) const;

  Checkpointing wishes_;
  bool overwrite_;
  std::optional<int32_t> only_fold_;
  RunFolder out_;
  FolderLock lock_;
  bool held_a_run_ = false;
  const TrainingJob* job_ = nullptr;
  RunRecord record_;
  std::optional<RunRecord> own_;    // of the run in --out, if this one goes on with it
  std::optional<RunRecord> donor_;  // of the run in --resume-from
  Path checkpoint_folder_;
};

}  // namespace tightfit
