#include "train/resume/resume_plan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/digest.h"
#include "base/disks.h"
#include "base/error.h"
#include "base/json.h"
#include "run_folder/checkpoints.h"
#include "run_folder/fold_outcome.h"
#include "run_folder/manifest.h"
#include "run_folder/replacement.h"
#include "train/resume/run_fingerprint.h"
#include "train/settings/settings.h"

namespace tightfit {
namespace {

using ActionKind = FolderAction::Kind;

// Says which folder a command writes to.
struct Target {
  RunFolder out;
  std::optional<RunRecord> own;  // of the run there, if the command goes on with it
  std::optional<int32_t> replaced_fold;
};

// Returns 0 for a run without folds.
int32_t folds_in(const RunRecord& record) {
  return static_cast<int32_t>(JsonFields(record.fingerprint.options, "the run's record").integer("folds", 0));
}

bool is_same_run(const RunRecord& earlier, const RunRecord& now) {
  return differences(earlier.fingerprint, now.fingerprint).empty();
}

void require_same(const RunRecord& earlier, const RunRecord& now, const Path& folder, const ResumeSettings& settings) {
  const std::vector<std::string> changes = differences(earlier.fingerprint, now.fingerprint);
  if (changes.empty()) return;
  std::string_view remedy = "start anew with another --out or with --overwrite";
  if (settings.only_fold)
    remedy = "name another --out. Its other folds are replaced only by --overwrite without --fold";
  if (folder == settings.resume_from) remedy = "leave --resume-from out";
  refuse("this is not the run in {}: {}.\nPut that back to continue it, or {}.", folder.string(),
         fmt::join(changes, "; "), remedy);
}

bool holds_fold(const RunFolder& run, const RunRecord& record, int32_t fold) {
  return is_present(run.outcome(fold)) || !Checkpoints(record.checkpoints_in(run), fold).names().empty();
}

std::optional<int32_t> other_fold_in(const RunFolder& run, const RunRecord& record, std::span<const int32_t> folds,
                                     int32_t own) {
  const auto found =
      std::ranges::find_if(folds, [&](int32_t fold) { return fold != own && holds_fold(run, record, fold); });
  return found == folds.end() ? std::nullopt : std::optional(*found);
}

// Within --checkpoint-dir each run has a folder of its own, so that runs can share it.
Path checkpoints_elsewhere(const Path& shared, const RunRecord& record, const RunFolder& out) {
  Digest digest;
  digest.add(record.id);
  digest.add((weakly_canonical(absolute(out.path())) / "").string());
  return absolute(shared) / ("tightfit-" + digest.hex());
}

// A folder in --checkpoint-dir may belong to the run that this one was copied from.
bool owns_checkpoints(const RunRecord& record, const RunFolder& out) {
  const Path& folder = record.checkpoint_folder;
  return folder.empty() || folder == checkpoints_elsewhere(folder.parent_path(), record, out);
}

// Returns the run's folder in --checkpoint-dir, or an empty path if it has none or another run may need it.
Path removable_checkpoints(const RunFolder& run, const EarlierRuns& earlier) {
  const std::optional<RunRecord> record = record_if_sound(run);
  if (!record || !owns_checkpoints(*record, run)) return {};
  // The run in --resume-from is only read, and may be a copy of this one.
  return earlier.source && earlier.source->checkpoint_folder == record->checkpoint_folder ? Path()
                                                                                          : record->checkpoint_folder;
}

// Under --resume, the options choose between an unfinished replacement and the run that it was to replace.
bool resumes_replacement(const EarlierRuns& earlier, const RunRecord& record, std::span<const int32_t> wanted_folds) {
  if (!earlier.staged) return false;
  const Replacement replacement(earlier.settings.out);
  if (replacement.is_whole())
    return is_same_run(*earlier.staged, record) || !earlier.in_out || !is_same_run(*earlier.in_out, record);
  const int32_t replaced = replacement.folds().front();
  if (earlier.settings.only_fold) return *earlier.settings.only_fold == replaced;
  for (const int32_t fold : wanted_folds) {
    if (fold == replaced || holds_finished_outcome(RunFolder(earlier.settings.out).outcome(fold))) continue;
    refuse(
        "--out: fold {0} of {1} is being replaced, and fold {2} has not finished either.\nFirst pass --fold {0} "
        "--resume, or remove {3} to keep the earlier fold {0}.",
        replaced, earlier.settings.out.string(), fold, replacement.folder().path().string());
  }
  return true;
}

Target choose_target(const EarlierRuns& earlier, const RunRecord& record, std::span<const int32_t> wanted_folds) {
  const ResumeSettings& settings = earlier.settings;
  const RunFolder out(settings.out);
  const Replacement replacement(settings.out);
  if (resumes_replacement(earlier, record, wanted_folds)) {
    return {out.replacement(), earlier.staged,
            replacement.is_whole() ? std::nullopt : std::optional(replacement.folds().front())};
  }
  if (!settings.overwrite || !earlier.out_holds_a_run) return {out, earlier.in_out};

  // Overwriting one fold must not cost the work on any other.
  Target target{out.replacement()};
  if (const std::optional<RunRecord>& run = earlier.in_out) {
    std::vector<int32_t> all(folds_in(*run));
    std::iota(all.begin(), all.end(), 0);
    if (is_same_run(*run, record) || other_fold_in(out, *run, all, *settings.only_fold)) {
      require_same(*run, record, out.path(), settings);
      // A fold that is not there yet is simply added.
      if (!holds_fold(out, *run, *settings.only_fold)) return {out, run};
      target.replaced_fold = settings.only_fold;
    }
  }
  replacement.check_free();
  const std::optional<RunRecord> staged =
      settings.only_fold && replacement.exists() ? record_if_sound(target.out) : std::nullopt;
  if (const auto other =
          staged ? other_fold_in(target.out, *staged, replacement.folds(), *settings.only_fold) : std::nullopt) {
    refuse("--out: {} holds an unfinished replacement of fold {}.\nLet it finish with --resume, or remove that folder.",
           target.out.path().string(), *other);
  }
  return target;
}

// The options also choose between the run in --resume-from and a replacement inside it.
void choose_source(EarlierRuns& earlier, const RunRecord& record) {
  if (earlier.staged_in_source &&
      (is_same_run(*earlier.staged_in_source, record) || !is_same_run(*earlier.source, record))) {
    earlier.source = earlier.staged_in_source;
    earlier.settings.resume_from = RunFolder(earlier.settings.resume_from).replacement().path();
  }
  if (earlier.source) require_same(*earlier.source, record, earlier.settings.resume_from, earlier.settings);
}

bool is_finished(const EarlierRuns& earlier, const Target& target, int32_t fold) {
  const RunFolder place = target.replaced_fold.value_or(fold) != fold ? target.out.settled() : target.out;
  if (target.own && holds_finished_outcome(place.outcome(fold))) return true;
  return earlier.source && holds_finished_outcome(RunFolder(earlier.settings.resume_from).outcome(fold));
}

// A process may be killed between any two of these, so nothing is removed before what takes its place is recorded.
std::vector<FolderAction> actions_for(const EarlierRuns& earlier, const Target& target, const ResumePlan& plan,
                                      std::span<const int32_t> wanted_folds) {
  const int32_t folds = std::max(folds_in(plan.record), 1);
  std::vector<FolderAction> actions;
  if (plan.out.is_staged() && !target.own) {
    const Path stale = Replacement(earlier.settings.out).exists() ? removable_checkpoints(plan.out, earlier) : Path();
    if (!stale.empty()) actions.push_back({.kind = ActionKind::remove_checkpoints, .from = stale});
    actions.push_back({ActionKind::start_replacement});
  }
  actions.push_back({ActionKind::remove_stale_files});
  // In --checkpoint-dir, the same command may have left some for an --out that has since gone.
  for (const int32_t fold : plan.continues ? wanted_folds.first(0) : wanted_folds)
    actions.push_back({ActionKind::clear_fold_checkpoints, fold});
  actions.push_back({ActionKind::write_config});

  const Path moved_from = target.own ? target.own->checkpoints_in(plan.out) : plan.checkpoint_folder;
  const bool moves = moved_from != plan.checkpoint_folder;
  for (int32_t fold = 0; moves && fold < folds; ++fold)
    actions.push_back({ActionKind::move_checkpoint, fold, moved_from});
  actions.push_back({ActionKind::write_record});
  if (moves && owns_checkpoints(*target.own, plan.out))
    actions.push_back({.kind = ActionKind::remove_moved_checkpoints, .from = moved_from});

  const RunFolder source(earlier.settings.resume_from);
  if (earlier.source && !target.own && is_present(source.plan()))
    actions.push_back({.kind = ActionKind::copy_plan, .from = source.path()});
  if (target.replaced_fold) actions.push_back({ActionKind::copy_other_folds});
  for (int32_t fold = 0; fold < folds; ++fold) {
    if (earlier.source)
      actions.push_back({ActionKind::import_fold, fold, source.path(), earlier.source->checkpoints_in(source)});
    if (is_finished(earlier, target, fold)) actions.push_back({ActionKind::clear_fold_checkpoints, fold});
  }
  return actions;
}

}  // namespace

ResumePlan plan_resume(EarlierRuns earlier, RunRecord record, std::span<const int32_t> wanted_folds) {
  const ResumeSettings& settings = earlier.settings;
  const Target target = choose_target(earlier, record, wanted_folds);
  if (target.own) require_same(*target.own, record, target.out.path(), settings);
  choose_source(earlier, record);
  if (target.own && !settings.resume && !settings.overwrite &&
      holds_fold(target.out, *target.own, *settings.only_fold)) {
    refuse("--out: {} already holds fold {}.\nPass --resume to continue it, or --overwrite to train it again.",
           settings.out.string(), *settings.only_fold);
  }

  const std::optional<RunRecord>& before = target.own             ? target.own
                                           : target.replaced_fold ? earlier.in_out
                                                                  : earlier.source;
  if (before) record.id = before->id;
  if (!settings.checkpoint_dir.empty())
    record.checkpoint_folder = checkpoints_elsewhere(settings.checkpoint_dir, record, target.out);
  ResumePlan plan = {.out = target.out,
                     .replaced_fold = target.replaced_fold,
                     .record = record,
                     .checkpoint_folder = record.checkpoints_in(target.out),
                     .continues = target.own || earlier.source || settings.resume};
  if (before && before->planned_for == record.planned_for) plan.precedent = before->recipe;

  const bool is_staged = plan.out.is_staged();
  plan.replaced = {plan.checkpoint_folder};
  for (const int32_t fold : wanted_folds) {
    const bool is_done = is_finished(earlier, target, fold);
    if (!is_done) plan.folds_to_train.push_back(fold);
    // A fold that has finished in its place is not exported again, and its user may have added a model to it.
    const bool stays = is_staged ? target.replaced_fold.value_or(fold) != fold
                                 : target.own && holds_finished_outcome(plan.out.outcome(fold));
    if (!stays) plan.exported_folds.push_back(fold);
    const std::optional<int32_t> number = folds_in(record) > 0 ? std::optional(fold) : std::nullopt;
    for (const Path& part : {plan.out.model(number), plan.out.adapter(number)}) {
      plan.replaced.push_back(partial_folder(part));
      if (is_done) plan.replaced.push_back(part);
    }
  }
  if (plan.folds_to_train.empty()) {
    plan.record.recipe = before->recipe;
    plan.record.planned_for = before->planned_for;
  }
  if (is_staged) {
    if (!target.own) plan.replaced = {plan.out.path(), record.checkpoint_folder};
    for (const Path& file : Manifest::of_run(settings.out).files()) plan.earlier_run_bytes += bytes_under(file);
    plan.superseded_checkpoints = removable_checkpoints(RunFolder(settings.out), earlier);
  }
  plan.actions = actions_for(earlier, target, plan, wanted_folds);
  return plan;
}

}  // namespace tightfit
