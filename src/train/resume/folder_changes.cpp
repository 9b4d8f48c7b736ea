#include "train/resume/folder_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/disks.h"
#include "run_folder/checkpoints.h"
#include "run_folder/manifest.h"
#include "run_folder/replacement.h"
#include "run_folder/run_folder.h"
#include "train/resume/earlier_runs.h"
#include "train/resume/fold_import.h"
#include "train/resume/run_record.h"

namespace tightfit {

void begin_run(const ResumePlan& plan, const TrainingJob& job, const std::optional<Recipe>& recipe, Observer& observer,
               RunReporter& reporter) {
  const RunFolder& run = plan.out;
  const Replacement replacement(run.settled().path());
  RunRecord record = plan.record;
  if (recipe) record.recipe = *recipe;
  for (const auto& [kind, fold, from, checkpoints] : plan.actions) {
    const Manifest manifest = Manifest::of_run(run.path());
    switch (kind) {
      using Kind = FolderAction::Kind;
      case Kind::remove_checkpoints:
        remove_checkpoints(from);
        break;
      case Kind::remove_moved_checkpoints:
        // Two spellings of one folder may show as such only now that every folder on their paths exists.
        if (!is_same_folder(from, plan.checkpoint_folder)) remove_checkpoints(from);
        break;
      case Kind::start_replacement:
        replacement.start(job.wanted_folds, !plan.replaced_fold);
        break;
      case Kind::remove_stale_files:
        manifest.remove_partial_files();
        manifest.remove(run.summary());
        break;
      case Kind::write_config:
        if (!record.checkpoint_folder.empty()) create_parent_folders(plan.checkpoint_folder / "", "--checkpoint-dir");
        manifest.claim(std::array{run.config(), run.record(), run.log()});
        write_file(run.config(), job.config.json().dump(2) + '\n');
        break;
      case Kind::move_checkpoint:
        take_newer_checkpoint({plan.checkpoint_folder, fold}, {from, fold}, observer);
        break;
      case Kind::write_record:
        write_record(run.record(), record, job);
        break;
      case Kind::copy_plan:
        manifest.claim(run.plan());
        copy_whole(RunFolder(from).plan(), run.plan());
        break;
      case Kind::copy_other_folds:
        replacement.copy_other_folds(job.data.folds.count);
        break;
      case Kind::import_fold:
        import_fold(job, fold, {RunFolder(from), checkpoints}, {run, plan.checkpoint_folder}, observer, reporter);
        break;
      case Kind::clear_fold_checkpoints:
        Checkpoints(plan.checkpoint_folder, fold).remove_all();
        break;
    }
  }
}

void end_training(const ResumePlan& plan, const TrainingJob& job, Observer& observer) {
  remove_if_empty(plan.checkpoint_folder);
  const Manifest manifest = Manifest::of_run(plan.out.path());
  // The submission is written again unless every fold has collapsed. Without a sample, it stays while its models do.
  const bool imports = std::ranges::count(plan.actions, FolderAction::Kind::import_fold, &FolderAction::kind) > 0;
  const bool had_submission = is_present(plan.out.submission());
  if (!plan.folds_to_train.empty() || imports || job.submission) manifest.remove(plan.out.submission());
  if (had_submission && !job.submission && !is_present(plan.out.submission())) {
    observer.note(
        fmt::format("{} was removed, since it came from the run's earlier models. To write it anew, run this command "
                    "again with --resume and --sample-submission FILE.",
                    plan.out.submission().string()));
  }
  manifest.claim(plan.out.summary());
}

void settle_run(const ResumePlan& plan, Observer& observer) {
  if (!plan.out.is_staged()) return;
  const std::string out = plan.out.settled().path();
  const Replacement replacement(out);
  if (!replacement.has_finished()) {
    return observer.warning(
        fmt::format("{0} still holds the earlier run, since this one has not finished. What it has so far is in "
                    "{1}.\nThe same command with --resume in place of --overwrite continues it.",
                    out, plan.out.path().string()));
  }
  replacement.take_over();
  if (!plan.superseded_checkpoints.empty()) remove_checkpoints(plan.superseded_checkpoints, plan.replaced_fold);
  observer.fact("replaced", fmt::format("the earlier {} in {}; the files above are now there",
                                        plan.replaced_fold ? fmt::format("fold {}", *plan.replaced_fold) : "run", out));
}

}  // namespace tightfit
