#pragma once

#include <optional>
#include <vector>

#include "base/disks.h"
#include "run_folder/replacement.h"
#include "run_folder/run_folder.h"
#include "train/resume/run_record.h"
#include "train/resume/run_reporter.h"

namespace tightfit {

// Decides what becomes of anything that is in --out, and holds that folder against other processes.
// No run is changed before `begin`, and under --overwrite the earlier one stays whole until `settle`.
class RunStart {
 public:
  // Refuses what can be refused before the data is read.
  explicit RunStart(const TrainOptions& options);

  // Of the run that --resume, --resume-from or --fold goes on with; null for a new one.
  const RunRecord* earlier_record() const;
  // Refuses to go on with an earlier run that is not this one, and to replace a model that this one needs.
  void compare(const TrainingJob& job, RunRecord record);

  // The rest come after `compare`.

  // Where this run writes: --out, or the replacement that is staged inside it.
  const RunFolder& out() const { return is_staged_ ? replacement_.folder() : out_; }
  bool continues() const { return own_ || donor_ || wishes_.resume; }
  const std::string& id() const { return record_.id; }
  // Only for a run that began in its source's place before replacements were staged.
  bool replaces_its_source() const;
  // Whether the fold needs no more training.
  bool is_finished(int32_t fold) const;
  std::optional<Recipe> recorded_recipe() const;
  const Path& checkpoint_folder() const { return checkpoint_folder_; }
  // What is on disk already and will be replaced or added to.
  std::vector<Path> replaced() const;
  // Of the run that stays in --out until this one has finished.
  uint64_t earlier_run_bytes() const;

  // Clears away what is stale, brings in what --resume-from has, and records the run.
  void begin(const Json::Object& options, const std::optional<Recipe>& recipe, Observer& observer,
             RunReporter& reporter);
  // Comes before the tables and the summary are written.
  void end_training(bool has_trained) const;
  // Comes last. A staged run that has finished takes the earlier one's place.
  void settle(Observer& observer) const;

 private:
  void hold_out();
  void check_free() const;
  void read_earlier_records();
  void choose_donor();
  bool resumes_replacement() const;
  void choose_what_is_overwritten();
  void check_replacement_may_go() const;
  void require_same(const RunRecord& earlier, const Path& folder) const;
  bool holds_fold(int32_t fold) const;
  bool holds_other_folds() const;
  void check_fold_is_free() const;
  void check_files() const;
  bool starts_replacement() const { return is_staged_ && !own_; }
  void clear_what_is_stale() const;
  void remove_checkpoints_elsewhere(const std::optional<RunRecord>& record, const RunFolder& run,
                                    std::optional<int32_t> only_fold = std::nullopt) const;

  Checkpointing wishes_;
  bool overwrite_;
  std::optional<int32_t> only_fold_;
  RunFolder out_;
  Replacement replacement_;
  FolderLock lock_;
  bool held_a_run_ = false;
  bool is_staged_ = false;
  std::optional<int32_t> replaced_fold_;  // if the staged run replaces only this one
  const TrainingJob* job_ = nullptr;
  RunRecord record_;
  std::optional<RunRecord> own_;      // of the run in `out()`, if this one goes on with it
  std::optional<RunRecord> pending_;  // of a replacement that --resume may go on with
  std::optional<RunRecord> partner_;  // of the run in --out, of which this one starts to replace a fold
  std::optional<RunRecord> donor_;    // of the run in --resume-from
  std::optional<RunRecord> donors_replacement_;
  Path checkpoint_folder_;
};

}  // namespace tightfit
