#include "train/run_start.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "train/checkpoints.h"
#include "train/fold_outcome.h"
#include "train/run_log.h"
#include "train/training_defaults.h"

namespace tightfit {
namespace {

namespace fs = std::filesystem;

// Within --checkpoint-dir each run has a folder of its own, so that runs can share it.
Path checkpoints_elsewhere(const Path& shared, const Path& out) {
  Digest digest;
  digest.add((weakly_canonical(absolute(out)) / "").string());
  return absolute(shared) / ("tightfit-" + digest.hex());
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

// `first` is called before a checkpoint is taken, if `from` has a newer one.
void take_newer(
    const Checkpoints& to, const Checkpoints& from, Observer& observer, const std::function<void()>& first = [] {}) {
  const std::vector<CheckpointName> held = to.names();
  const std::vector<CheckpointName> offered = from.names();
  if (offered.empty() || (!held.empty() && offered.front() <= held.front())) return;
  const std::optional<SoundCheckpoint> sound = from.newest_sound(observer);
  if (!sound || (!held.empty() && sound->name <= held.front())) return;
  first();
  to.adopt(from, sound->name);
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
  if (!is_run_folder(out_.path()) || (overwrite_ && !only_fold_)) return;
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
  if (!wishes_.checkpoint_dir.empty())
    record_.checkpoint_folder = checkpoints_elsewhere(wishes_.checkpoint_dir, out_.path());
  checkpoint_folder_ = checkpoints_of(record_, out_);
  if (own_ && overwrite_ && !differences(*own_, record_).empty()) own_.reset();
  if (own_) require_same(*own_, out_.path());
  if (donor_) require_same(*donor_, wishes_.resume_from);
  if (own_ && !wishes_.resume && !overwrite_) check_fold_is_free();
  check_sources();
}

void RunStart::require_same(const RunRecord& earlier, const Path& folder) const {
  const std::vector<std::string> changes = differences(earlier, record_);
  if (changes.empty()) return;
  refuse("this is not the run in {}: {}.\nPut that back to go on with it, or {}.", folder.string(),
         fmt::join(changes, "; "),
         folder == out_.path() ? "start anew with another --out or with --overwrite" : "leave --resume-from out");
}

void RunStart::check_fold_is_free() const {
  if (!is_present(out_.outcome(*only_fold_)) && Checkpoints(checkpoints_of(*own_, out_), *only_fold_).names().empty())
    return;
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
  for (const Dataset* table : job_->data.tables())
    tables.insert(tables.end(), {table->request.path, table->request.label_array, table->request.mask_array});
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

bool RunStart::is_finished(int32_t fold) const {
  if (own_ && !overwrite_ && holds_finished_outcome(out_.outcome(fold))) return true;
  return donor_ && holds_finished_outcome(RunFolder(wishes_.resume_from).outcome(fold));
}

std::optional<Recipe> RunStart::recorded_recipe() const {
  const std::optional<RunRecord>& earlier = own_ ? own_ : donor_;
  if (!earlier || earlier->planned_for != record_.planned_for) return std::nullopt;
  return earlier->recipe;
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
    if (!overwrite_ && !is_finished(fold)) continue;
    paths.insert(paths.end(), {out_.model(job_->folder_number(fold)), out_.adapter(job_->folder_number(fold))});
  }
  return paths;
}

void RunStart::begin(const Json::Object& options, const std::optional<Recipe>& recipe, Observer& observer,
                     RunReporter& reporter) {
  create_parent_folders(out_.config());
  if (!lock_.is_held()) hold_out();
  if (!record_.checkpoint_folder.empty()) create_parent_folders(checkpoint_folder_ / "", "--checkpoint-dir");
  const std::vector<Path> ours = out_.contents();
  remove_partial_files(out_.path(), [&](const std::string& name) {
    return out_.path() / name == out_.config() || std::ranges::count(ours, out_.path() / name) > 0;
  });
  remove_partial_files(out_.records(), [](const std::string& /*name*/) { return true; });
  fs::remove(out_.summary());
  if (!own_) clear_run();
  if (own_ && overwrite_) clear_fold(*only_fold_);
  // It would not be brought up to date. Where the run never wrote one, it is the user's.
  if (own_ && job_->options.sample_submission.empty() && JsonFields::load(out_.config()).has("sample_submission"))
    fs::remove(out_.submission());
  out_.write_config(options);
  if (const Path plan = RunFolder(wishes_.resume_from).plan(); donor_ && !own_ && is_present(plan))
    copy_whole(plan, out_.plan());

  const Path moved_from = own_ ? checkpoints_of(*own_, out_) : checkpoint_folder_;
  const bool moves = moved_from != checkpoint_folder_ && !is_same_folder(moved_from, checkpoint_folder_);
  for (int32_t fold = 0; moves && fold < job_->data.folds.count; ++fold)
    take_newer({checkpoint_folder_, fold}, {moved_from, fold}, observer);
  const std::optional<RunRecord>& earlier = own_ ? own_ : donor_;
  record_.recipe = recipe ? *recipe : earlier->recipe;
  if (!recipe) record_.planned_for = earlier->planned_for;
  write_record(out_.record(), record_);

  for (int32_t fold = 0; fold < job_->data.folds.count; ++fold) {
    // A folder elsewhere may still be that of the run that this one was copied from.
    if (moves && moved_from == out_.checkpoints()) Checkpoints(moved_from, fold).remove_all();
    if (donor_) bring_fold(fold, observer, reporter);
    if (holds_finished_outcome(out_.outcome(fold))) Checkpoints(checkpoint_folder_, fold).remove_all();
  }
  if (moves) remove_if_empty(moved_from);
}

void RunStart::clear_run() const {
  fs::remove(out_.record());
  for (const Path& part : out_.contents()) {
    if (!is_source(part)) fs::remove_all(part);
  }
  for (const int32_t fold : out_.fold_folders()) {
    for (const Path& part : {out_.model(fold), out_.adapter(fold)}) fs::remove_all(partial_folder(part));
    remove_if_empty(out_.exports(fold));
  }
  std::error_code absent;
  for (const auto& file : fs::directory_iterator(checkpoint_folder_, absent)) fs::remove(file);
}

void RunStart::clear_fold(int32_t fold) const {
  Checkpoints(checkpoints_of(*own_, out_), fold).remove_all();
  Checkpoints(checkpoint_folder_, fold).remove_all();
  for (const Path& part : {out_.outcome(fold), out_.model(fold), out_.adapter(fold)}) fs::remove_all(part);
}

// The outcome or the checkpoint comes last, so a copy that is cut short is simply made again.
void RunStart::bring_fold(int32_t fold, Observer& observer, RunReporter& reporter) const {
  if (holds_finished_outcome(out_.outcome(fold))) return;
  const RunFolder donor(wishes_.resume_from);
  const auto bring_log = [&] { take_fold_lines(out_.log(), fold, donor.log(), std::numeric_limits<int64_t>::max()); };
  if (!holds_finished_outcome(donor.outcome(fold))) {
    take_newer({checkpoint_folder_, fold}, {checkpoints_of(*donor_, donor), fold}, observer, bring_log);
    return;
  }
  const std::optional<int32_t> number = job_->folder_number(fold);
  for (const Path& part : {donor.model(number), donor.adapter(number)}) {
    if (!is_present(part)) continue;
    save_folder(out_.exports(number) / part.filename(), [&](const Path& copy) {
      for (const auto& file : fs::directory_iterator(part)) {
        if (file.is_regular_file()) copy_whole(file, copy / file.path().filename());
      }
    });
  }
  bring_log();
  reporter.fold_begins(out_, fold);
  copy_whole(donor.outcome(fold), out_.outcome(fold));
}

void RunStart::end() const { remove_if_empty(checkpoint_folder_); }

}  // namespace tightfit
