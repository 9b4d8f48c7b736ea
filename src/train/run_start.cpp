#include "train/run_start.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "base/digest.h"
#include "base/error.h"
#include "train/checkpoints.h"
#include "train/fold_import.h"
#include "train/fold_outcome.h"
#include "train/training_defaults.h"

namespace tightfit {
namespace {

namespace fs = std::filesystem;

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

void remove_if_empty(const Path& folder) {
  std::error_code ignored;
  fs::remove(folder, ignored);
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
      out_(options.out) {
  if (!wishes_.resume_from.empty() && is_same_folder(wishes_.resume_from, out_.path())) {
    wishes_.resume = true;
    wishes_.resume_from.clear();
  }
  if (wishes_.resume && overwrite_)
    refuse("--resume keeps the run in --out, and --overwrite replaces it.\nPass one of them.");
  wishes_.resume |= !wishes_.resume_from.empty() && !overwrite_;
  hold_out();
  held_a_run_ = is_run_folder(out_.path());
  read_earlier_records();
}

void RunStart::hold_out() {
  if (!lock_.take(out_.path())) {
    refuse("--out: another tightfit process is using {}.\nWait for it to end, or name another folder.",
           out_.path().string());
  }
  check_free();
}

void RunStart::check_free() const {
  const Path& path = out_.path();
  std::error_code ignored;
  if (is_taken(path) && !is_directory(path, ignored)) refuse("--out: {} is a file.\nName a folder.", path.string());
  if (!is_run_folder(path)) {
    std::vector<Path> needed = out_.contents();
    needed.push_back(out_.config());
    if (const auto taken = std::ranges::find_if(needed, is_taken); taken != needed.end()) {
      refuse("--out: {} is in the way, and is not from a tightfit run.\nName another folder, or move it away.",
             taken->string());
    }
  } else if (!overwrite_ && !wishes_.resume && !only_fold_) {
    refuse(
        "--out: {} already holds a run.\nName another folder, or pass --resume to go on with that run or --overwrite "
        "to replace it.",
        path.string());
  }
}

void RunStart::read_earlier_records() {
  if (!wishes_.resume_from.empty()) {
    donor_ = read_record(RunFolder(wishes_.resume_from).record());
    if (!donor_) {
      refuse(
          "--resume-from: {} holds no run that can be resumed.\nName the --out of an earlier run, with its records/ "
          "folder.",
          wishes_.resume_from);
    }
  }
  if (!held_a_run_ || (overwrite_ && !only_fold_)) return;
  own_ = read_record(out_.record());
  // Without one, a run was either killed as it began or has lost it.
  const bool has_results = is_taken(out_.summary()) || is_taken(out_.model({})) || is_taken(out_.adapter({})) ||
                           is_taken(out_.checkpoints()) || !out_.fold_folders().empty();
  if (!own_ && !overwrite_ && has_results) {
    refuse(
        "--out: the run in {} lacks {}, so nothing can be added to it.\nName another folder, or pass --overwrite to "
        "replace it.",
        out_.path().string(), out_.record().string());
  }
}

void RunStart::compare(const TrainingJob& job, RunRecord record) {
  job_ = &job;
  record_ = std::move(record);
  if (own_ && overwrite_ && !differences(*own_, record_).empty() && !holds_other_folds()) own_.reset();
  if (own_) require_same(*own_, out_.path());
  if (donor_) require_same(*donor_, wishes_.resume_from);
  if (own_ && !wishes_.resume && !overwrite_) check_fold_is_free();
  if (earlier() != nullptr) record_.id = earlier()->id;
  if (!wishes_.checkpoint_dir.empty())
    record_.checkpoint_folder = checkpoints_elsewhere(wishes_.checkpoint_dir, record_, out_);
  checkpoint_folder_ = checkpoints_of(record_, out_);
  check_sources();
}

void RunStart::require_same(const RunRecord& earlier, const Path& folder) const {
  const std::vector<std::string> changes = differences(earlier, record_);
  if (changes.empty()) return;
  std::string_view remedy = "start anew with another --out or with --overwrite";
  if (only_fold_) remedy = "name another --out. Its other folds are replaced only by --overwrite without --fold";
  if (folder != out_.path()) remedy = "leave --resume-from out";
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

bool RunStart::is_source(const Path& folder) const {
  const auto is_inside = [&](const Path& source) { return lies_in(source, folder); };
  return std::ranges::any_of(job_->sources, is_inside) || is_inside(job_->model.path) ||
         is_inside(job_->tokenizer_folder);
}

// A model may be trained further in its own place, since it stays there until the new one takes that place.
void RunStart::check_sources() const {
  const TrainOptions& options = job_->options;
  const bool is_replaced = !job_->data.cross_validates && !exports(options, "none");
  std::vector<Path> tables = {options.sample_submission};
  for (const Dataset* table : job_->data.tables()) {
    std::ranges::copy(table->request.paths(), std::back_inserter(tables));
    tables.insert(tables.end(), {table->request.label_array, table->request.mask_array});
  }
  std::erase(tables, Path());
  for (const Path& part : out_.contents()) {
    const bool holds_a_table = std::ranges::any_of(tables, [&](const Path& table) { return lies_in(table, part); });
    if (!holds_a_table && !is_source(part)) continue;
    if (holds_a_table || !is_replaced || (part != out_.model({}) && part != out_.adapter({}))) {
      refuse("--out: this run reads {}, which it would remove.\nName another folder.", part.string());
    }
    if (exports(options, "adapter") && lies_in(job_->model.path, out_.model({}))) {
      refuse(
          "--out: the adapter's base model lies in this run, which would be replaced.\nName another folder, or pass "
          "--export model.");
    }
  }
}

bool RunStart::replaces_its_source() const { return is_source(out_.model({})) || is_source(out_.adapter({})); }

bool RunStart::is_finished(int32_t fold) const {
  if (own_ && !overwrite_ && holds_finished_outcome(out_.outcome(fold))) return true;
  return donor_ && holds_finished_outcome(RunFolder(wishes_.resume_from).outcome(fold));
}

std::optional<Recipe> RunStart::recorded_recipe() const {
  if (earlier() == nullptr || earlier()->planned_for != record_.planned_for) return std::nullopt;
  return earlier()->recipe;
}

std::vector<Path> RunStart::replaced() const {
  if (!own_) {
    std::vector<Path> paths = out_.contents();
    std::erase_if(paths, [&](const Path& part) { return is_source(part); });
    if (!record_.checkpoint_folder.empty()) paths.push_back(checkpoint_folder_);
    return paths;
  }
  std::vector paths = {checkpoint_folder_};
  for (const int32_t fold : job_->wanted_folds()) {
    for (const Path& part : {out_.model(job_->folder_number(fold)), out_.adapter(job_->folder_number(fold))}) {
      paths.push_back(partial_folder(part));
      if (overwrite_ || is_finished(fold)) paths.push_back(part);
    }
  }
  return paths;
}

void RunStart::begin(const Json::Object& options, const std::optional<Recipe>& recipe, Observer& observer,
                     RunReporter& reporter) {
  create_parent_folders(out_.config());
  if (!lock_.is_held()) {
    hold_out();
    if (!held_a_run_ && is_run_folder(out_.path()))
      refuse("--out: another tightfit process has begun to use {} meanwhile.\nRun this command again.",
             out_.path().string());
  }
  if (!record_.checkpoint_folder.empty()) create_parent_folders(checkpoint_folder_ / "", "--checkpoint-dir");
  clear_what_is_stale();
  out_.write_config(options);
  if (const Path plan = RunFolder(wishes_.resume_from).plan(); donor_ && !own_ && is_present(plan))
    copy_whole(plan, out_.plan());

  const Path moved_from = own_ ? checkpoints_of(*own_, out_) : checkpoint_folder_;
  const bool moves = moved_from != checkpoint_folder_ && !is_same_folder(moved_from, checkpoint_folder_);
  for (int32_t fold = 0; moves && fold < job_->data.folds.count; ++fold)
    take_newer_checkpoint({checkpoint_folder_, fold}, {moved_from, fold}, observer);
  record_.recipe = recipe ? *recipe : earlier()->recipe;
  if (!recipe) record_.planned_for = earlier()->planned_for;
  write_record(out_.record(), record_);
  if (moves && owns_checkpoints(*own_, out_)) fs::remove_all(moved_from);

  for (int32_t fold = 0; fold < job_->data.folds.count; ++fold) {
    if (donor_) {
      const RunFolder donor(wishes_.resume_from);
      import_fold(*job_, fold, {donor, checkpoints_of(*donor_, donor)}, {out_, checkpoint_folder_}, observer, reporter);
    }
    if (holds_finished_outcome(out_.outcome(fold))) Checkpoints(checkpoint_folder_, fold).remove_all();
  }
}

void RunStart::clear_what_is_stale() const {
  const std::vector<Path> ours = out_.contents();
  remove_partial_files(out_.path(), [&](const std::string& name) {
    return out_.path() / name == out_.config() || std::ranges::count(ours, out_.path() / name) > 0;
  });
  remove_partial_files(out_.records(), [](const std::string& /*name*/) { return true; });
  fs::remove(out_.summary());
  // Where no run wrote one, it is the user's.
  const bool wrote_submission = held_a_run_ && JsonFields::load(out_.config()).has("sample_submission");
  if (wrote_submission && (!own_ || job_->options.sample_submission.empty())) fs::remove(out_.submission());
  if (!own_) clear_run();
  if (own_ && overwrite_) clear_fold(*only_fold_);
}

void RunStart::clear_run() const {
  const std::optional<RunRecord> old = record_if_sound(out_);
  fs::remove(out_.record());
  if (old && !donor_ && owns_checkpoints(*old, out_)) fs::remove_all(checkpoints_of(*old, out_));
  for (const Path& part : out_.contents()) {
    if (!is_source(part) && part != out_.submission()) fs::remove_all(part);
  }
  for (const int32_t fold : out_.fold_folders()) {
    for (const Path& part : {out_.model(fold), out_.adapter(fold)}) fs::remove_all(partial_folder(part));
    remove_if_empty(out_.exports(fold));
  }
  // Elsewhere, the same command may have left some, for an --out that has since gone.
  for (const int32_t fold : continues() ? std::vector<int32_t>{} : job_->wanted_folds())
    Checkpoints(checkpoint_folder_, fold).remove_all();
}

void RunStart::clear_fold(int32_t fold) const {
  Checkpoints(checkpoints_of(*own_, out_), fold).remove_all();
  Checkpoints(checkpoint_folder_, fold).remove_all();
  for (const Path& part : {out_.outcome(fold), out_.model(fold), out_.adapter(fold)}) fs::remove_all(part);
}

void RunStart::end() const { remove_if_empty(checkpoint_folder_); }

}  // namespace tightfit
