#include "train/resume/run_start.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/digest.h"
#include "base/error.h"
#include "run_folder/checkpoints.h"
#include "run_folder/fold_outcome.h"
#include "run_folder/manifest.h"
#include "run_folder/run_files.h"
#include "train/resume/fold_import.h"
#include "train/resume/run_outputs.h"

namespace tightfit {
namespace {

// Within --checkpoint-dir each run has a folder of its own, so that runs can share it.
Path checkpoints_elsewhere(const Path& shared, const RunRecord& record, const RunFolder& out) {
  Digest digest;
  digest.add(record.id);
  digest.add((weakly_canonical(absolute(out.path())) / "").string());
  return absolute(shared) / ("tightfit-" + digest.hex());
}

// A folder elsewhere may be that of the run that this one was copied from.
bool owns_checkpoints(const RunRecord& record, const RunFolder& out) {
  const Path& folder = record.checkpoint_folder;
  return folder.empty() || folder == checkpoints_elsewhere(folder.parent_path(), record, out);
}

Path checkpoints_of(const RunRecord& record, const RunFolder& run) {
  return record.checkpoint_folder.empty() ? run.checkpoints() : record.checkpoint_folder;
}

bool is_same_folder(const Path& one, const Path& other) {
  std::error_code ignored;
  return equivalent(one, other, ignored);
}

std::optional<RunRecord> record_if_sound(const RunFolder& run) try {
  return read_record(run.record());
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

RunStart::RunStart(const TrainOptions& options)
    : wishes_(options.checkpointing),
      overwrite_(options.overwrite),
      only_fold_(options.folding.fold),
      out_(options.out),
      replacement_(options.out) {
  if (is_same_folder(wishes_.resume_from, out_.path()) ||
      is_same_folder(wishes_.resume_from, replacement_.folder().path())) {
    wishes_.resume = true;
    wishes_.resume_from.clear();
  }
  if (wishes_.resume && overwrite_)
    refuse("--resume keeps the run in --out, and --overwrite replaces it.\nPass one of them.");
  wishes_.resume |= !wishes_.resume_from.empty() && !overwrite_;
  hold_out();
  held_a_run_ = holds_records(out_);
  read_earlier_records();
}

void RunStart::hold_out() {
  if (!lock_.take(out_.path())) {
    refuse("--out: another tightfit process is using {}.\nWait for it to end, or name another folder.",
           out_.path().string());
  }
  replacement_.finish_taking_over();
  check_free();
}

void RunStart::check_free() const {
  const Path& path = out_.path();
  std::error_code ignored;
  if (is_taken(path) && !is_directory(path, ignored)) refuse("--out: {} is a file.\nName a folder.", path.string());
  if (!holds_records(out_)) {
    check_folder_is_free(out_);
  } else if (!overwrite_ && !wishes_.resume && !only_fold_) {
    refuse(
        "--out: {} already holds a run.\nName another folder, or pass --resume to go on with that run or --overwrite "
        "to replace it.",
        path.string());
  }
}

void RunStart::read_earlier_records() {
  if (!wishes_.resume_from.empty()) {
    await_replacement(wishes_.resume_from);
    donor_ = read_record(RunFolder(wishes_.resume_from).record());
    if (const Replacement staged(wishes_.resume_from); staged.exists() && staged.is_whole())
      donors_replacement_ = record_if_sound(staged.folder());
    if (!donor_) {
      refuse(
          "--resume-from: {} holds no run that can be resumed.\nName the --out of an earlier run, with its records/ "
          "folder.",
          wishes_.resume_from);
    }
  }
  if (!held_a_run_ || (overwrite_ && !only_fold_)) return;
  if (wishes_.resume && replacement_.exists()) pending_ = read_record(replacement_.folder().record());
  own_ = pending_ ? record_if_sound(out_) : read_record(out_.record());
  // Without one, a run was either killed as it began or has lost it.
  const auto is_a_result = [&](const Path& file) { return file != out_.config() && is_taken(file); };
  if (!own_ && !pending_ && !overwrite_ && std::ranges::any_of(Manifest::of_run(out_.path()).files(), is_a_result)) {
    refuse(
        "--out: the run in {} lacks {}, so nothing can be added to it.\nName another folder, or pass --overwrite to "
        "replace it.",
        out_.path().string(), out_.record().string());
  }
}

const RunRecord* RunStart::earlier_record() const {
  for (const std::optional<RunRecord>* record : {&pending_, &own_, &partner_, &donors_replacement_, &donor_}) {
    if (*record) return &**record;
  }
  return nullptr;
}

void RunStart::compare(const TrainingJob& job, RunRecord record) {
  job_ = &job;
  record_ = std::move(record);
  if (resumes_replacement()) {
    is_staged_ = true;
    if (!replacement_.is_whole()) replaced_fold_ = replacement_.folds().front();
    own_ = pending_;
  }
  pending_.reset();
  if (overwrite_ && held_a_run_) choose_what_is_overwritten();
  if (own_) require_same(*own_, out().path());
  choose_donor();
  if (own_ && !wishes_.resume && !overwrite_) check_fold_is_free();
  if (const RunRecord* earlier = earlier_record()) record_.id = earlier->id;
  if (!wishes_.checkpoint_dir.empty())
    record_.checkpoint_folder = checkpoints_elsewhere(wishes_.checkpoint_dir, record_, out());
  checkpoint_folder_ = checkpoints_of(record_, out());
  check_files();
}

// The earlier run may be resumed too, by its own options.
bool RunStart::resumes_replacement() const {
  if (!pending_) return false;
  if (replacement_.is_whole())
    return differences(*pending_, record_).empty() || !own_ || !differences(*own_, record_).empty();
  const int32_t replaced = replacement_.folds().front();
  if (only_fold_) return *only_fold_ == replaced;
  for (const int32_t fold : job_->wanted_folds()) {
    if (fold == replaced || holds_finished_outcome(out_.outcome(fold))) continue;
    refuse(
        "--out: fold {0} of {1} is being replaced, and fold {2} has not finished either.\nFirst pass --fold {0} "
        "--resume, or remove {3} to keep the earlier fold {0}.",
        replaced, out_.path().string(), fold, replacement_.folder().path().string());
  }
  return true;
}

void RunStart::choose_what_is_overwritten() {
  if (own_ && (differences(*own_, record_).empty() || holds_other_folds())) {
    require_same(*own_, out_.path());
    // A fold that is not there yet is simply added.
    if (!holds_fold(*only_fold_)) return;
    partner_ = own_;
    replaced_fold_ = only_fold_;
  }
  own_.reset();
  is_staged_ = true;
  replacement_.check_free();
  if (only_fold_) check_replacement_may_go();
}

// --overwrite of one fold must not cost the work on others.
void RunStart::check_replacement_may_go() const {
  const RunFolder& staged = replacement_.folder();
  const std::optional<RunRecord> record = replacement_.exists() ? record_if_sound(staged) : std::nullopt;
  if (!record) return;
  for (const int32_t fold : replacement_.folds()) {
    const bool is_empty =
        !is_present(staged.outcome(fold)) && Checkpoints(checkpoints_of(*record, staged), fold).names().empty();
    if (fold == *only_fold_ || is_empty) continue;
    refuse("--out: {} holds an unfinished replacement of fold {}.\nLet it finish with --resume, or remove that folder.",
           staged.path().string(), fold);
  }
}

void RunStart::choose_donor() {
  if (donors_replacement_ &&
      (differences(*donors_replacement_, record_).empty() || !differences(*donor_, record_).empty())) {
    donor_ = donors_replacement_;
    wishes_.resume_from = RunFolder(wishes_.resume_from).replacement().path();
  }
  donors_replacement_.reset();
  if (donor_) require_same(*donor_, wishes_.resume_from);
}

void RunStart::require_same(const RunRecord& earlier, const Path& folder) const {
  const std::vector<std::string> changes = differences(earlier, record_);
  if (changes.empty()) return;
  std::string_view remedy = "start anew with another --out or with --overwrite";
  if (only_fold_) remedy = "name another --out. Its other folds are replaced only by --overwrite without --fold";
  if (folder == wishes_.resume_from) remedy = "leave --resume-from out";
  refuse("this is not the run in {}: {}.\nPut that back to go on with it, or {}.", folder.string(),
         fmt::join(changes, "; "), remedy);
}

bool RunStart::holds_other_folds() const {
  const int64_t folds = JsonFields(own_->options, "").integer("folds", 0);
  for (int32_t fold = 0; fold < folds; ++fold) {
    if (fold != *only_fold_ && holds_fold(fold)) return true;
  }
  return false;
}

bool RunStart::holds_fold(int32_t fold) const {
  return is_present(out_.outcome(fold)) || !Checkpoints(checkpoints_of(*own_, out_), fold).names().empty();
}

void RunStart::check_fold_is_free() const {
  if (!holds_fold(*only_fold_)) return;
  refuse("--out: {} already holds fold {}.\nPass --resume to go on with it, or --overwrite to train it again.",
         out_.path().string(), *only_fold_);
}

void RunStart::check_files() const {
  std::vector<int32_t> exported = job_->wanted_folds();
  // A fold that has finished in its place is not exported again, and its user may have added a model to it.
  std::erase_if(exported, [&](int32_t fold) {
    if (is_staged_) return replaced_fold_ && fold != *replaced_fold_;
    return own_ && holds_finished_outcome(out_.outcome(fold));
  });
  check_inputs_stay(*job_, out_);
  check_outputs_are_free(*job_, exported, out_);
  if (is_staged_) {
    check_inputs_stay(*job_, out());
    check_outputs_are_free(*job_, exported, out());
  }
  check_checkpoints_are_free(*job_, checkpoint_folder_);
}

bool RunStart::replaces_its_source() const {
  return reads_a_model_in(*job_, out().model({})) || reads_a_model_in(*job_, out().adapter({}));
}

bool RunStart::is_finished(int32_t fold) const {
  const RunFolder& place = replaced_fold_ && fold != *replaced_fold_ ? out_ : out();
  if (own_ && holds_finished_outcome(place.outcome(fold))) return true;
  return donor_ && holds_finished_outcome(RunFolder(wishes_.resume_from).outcome(fold));
}

std::optional<Recipe> RunStart::recorded_recipe() const {
  const RunRecord* earlier = earlier_record();
  if (earlier == nullptr || earlier->planned_for != record_.planned_for) return std::nullopt;
  return earlier->recipe;
}

std::vector<Path> RunStart::replaced() const {
  if (starts_replacement()) return {out().path(), record_.checkpoint_folder};
  std::vector paths = {checkpoint_folder_};
  for (const int32_t fold : job_->wanted_folds()) {
    for (const Path& part : {out().model(job_->folder_number(fold)), out().adapter(job_->folder_number(fold))}) {
      paths.push_back(partial_folder(part));
      if (is_finished(fold)) paths.push_back(part);
    }
  }
  return paths;
}

uint64_t RunStart::earlier_run_bytes() const {
  uint64_t bytes = 0;
  for (const Path& file : is_staged_ ? Manifest::of_run(out_.path()).files() : std::vector<Path>{})
    bytes += bytes_under(file);
  return bytes;
}

void RunStart::begin(const Json::Object& options, const std::optional<Recipe>& recipe, Observer& observer,
                     RunReporter& reporter) {
  create_parent_folders(out_.config());
  if (!lock_.is_held()) {
    hold_out();
    if (!held_a_run_ && holds_records(out_))
      refuse("--out: another tightfit process has begun to use {} meanwhile.\nRun this command again.",
             out_.path().string());
  }
  clear_what_is_stale();
  if (!record_.checkpoint_folder.empty()) create_parent_folders(checkpoint_folder_ / "", "--checkpoint-dir");
  const RunFolder& run = out();
  const Manifest manifest = Manifest::of_run(run.path());
  manifest.claim(std::array{run.config(), run.record(), run.log()});
  run.write_config(options);

  const Path moved_from = own_ ? checkpoints_of(*own_, run) : checkpoint_folder_;
  const bool moves = moved_from != checkpoint_folder_ && !is_same_folder(moved_from, checkpoint_folder_);
  for (int32_t fold = 0; moves && fold < job_->data.folds.count; ++fold)
    take_newer_checkpoint({checkpoint_folder_, fold}, {moved_from, fold}, observer);
  record_.recipe = recipe ? *recipe : earlier_record()->recipe;
  if (!recipe) record_.planned_for = earlier_record()->planned_for;
  write_record(run.record(), record_);
  if (moves && owns_checkpoints(*own_, run)) remove_checkpoints(moved_from);

  if (const Path plan = RunFolder(wishes_.resume_from).plan(); donor_ && !own_ && is_present(plan)) {
    manifest.claim(run.plan());
    copy_whole(plan, run.plan());
  }
  if (replaced_fold_) replacement_.copy_other_folds(job_->data.folds.count);
  for (int32_t fold = 0; fold < job_->data.folds.count; ++fold) {
    if (donor_) {
      const RunFolder donor(wishes_.resume_from);
      import_fold(*job_, fold, {donor, checkpoints_of(*donor_, donor)}, {run, checkpoint_folder_}, observer, reporter);
    }
    if (holds_finished_outcome(run.outcome(fold))) Checkpoints(checkpoint_folder_, fold).remove_all();
  }
}

void RunStart::clear_what_is_stale() const {
  if (starts_replacement()) {
    if (replacement_.exists()) remove_checkpoints_elsewhere(record_if_sound(out()), out());
    replacement_.start(job_->wanted_folds(), !replaced_fold_);
  }
  const Manifest manifest = Manifest::of_run(out().path());
  manifest.remove_partial_files();
  manifest.remove(out().summary());
  // Elsewhere, the same command may have left some, for an --out that has since gone.
  for (const int32_t fold : continues() ? std::vector<int32_t>{} : job_->wanted_folds())
    Checkpoints(checkpoint_folder_, fold).remove_all();
}

void RunStart::remove_checkpoints_elsewhere(const std::optional<RunRecord>& record, const RunFolder& run,
                                            std::optional<int32_t> only_fold) const {
  if (!record || record->checkpoint_folder.empty() || !owns_checkpoints(*record, run)) return;
  // The run in --resume-from is only read, and may be a copy of this one.
  if (donor_ && donor_->checkpoint_folder == record->checkpoint_folder) return;
  remove_checkpoints(record->checkpoint_folder, only_fold);
}

void RunStart::end_training(bool has_trained) const {
  remove_if_empty(checkpoint_folder_);
  const Manifest manifest = Manifest::of_run(out().path());
  // It is written again unless every fold has collapsed. Without a sample, it stays while its models do.
  if (has_trained || donor_ || job_->submission) manifest.remove(out().submission());
  manifest.claim(out().summary());
}

void RunStart::settle(Observer& observer) const {
  if (!is_staged_) return;
  if (!replacement_.has_finished()) {
    observer.warning(fmt::format(
        "{0} still holds the earlier run, since this one has not finished. What it has so far is in {1}.\nThe same "
        "command with --resume in place of --overwrite goes on with it.",
        out_.path().string(), out().path().string()));
    return;
  }
  const std::optional<RunRecord> old = record_if_sound(out_);
  replacement_.take_over();
  remove_checkpoints_elsewhere(old, out_, replaced_fold_);
  observer.fact("replaced",
                fmt::format("the earlier {} in {}; the files above are now there",
                            replaced_fold_ ? fmt::format("fold {}", *replaced_fold_) : "run", out_.path().string()));
}

}  // namespace tightfit
