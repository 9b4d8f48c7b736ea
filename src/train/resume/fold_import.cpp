#include "train/resume/fold_import.h"

#include <algorithm>
#include <limits>

#include "base/disks.h"
#include "run_folder/fold_outcome.h"
#include "run_folder/manifest.h"
#include "run_folder/run_files.h"
#include "run_folder/run_log.h"

namespace tightfit {

void take_newer_checkpoint(const Checkpoints& to, const Checkpoints& from, Observer& observer,
                           const std::function<void()>& first) {
  const std::vector<CheckpointName> held = to.names();
  const auto is_newer = [&](CheckpointName name) { return held.empty() || name > held.front(); };
  if (const std::vector<CheckpointName> offered = from.names(); offered.empty() || !is_newer(offered.front())) return;
  const std::optional<SoundCheckpoint> sound = from.newest_sound(observer);
  if (!sound || !is_newer(sound->name)) return;
  first();
  to.adopt(from, sound->name);
}

// The outcome or the checkpoint comes last, so a copy that is cut short is simply made again.
void import_fold(const TrainingJob& job, int32_t fold, const RunPlaces& from, const RunPlaces& to, Observer& observer,
                 RunReporter& reporter) {
  if (holds_finished_outcome(to.folder.outcome(fold))) return;
  const auto import_log = [&] {
    take_fold_lines(to.folder.log(), fold, from.folder.log(), std::numeric_limits<int64_t>::max());
  };
  if (!holds_finished_outcome(from.folder.outcome(fold))) {
    // Where the two share their checkpoints there is none to copy, and yet the log is wanted.
    if (from.checkpoints == to.checkpoints && count_fold_lines(to.folder.log(), fold) == 0) import_log();
    take_newer_checkpoint({to.checkpoints, fold}, {from.checkpoints, fold}, observer, import_log);
    return;
  }
  const std::optional<int32_t> number = job.folder_number(fold);
  for (const Path& part : {from.folder.model(number), from.folder.adapter(number)}) {
    if (std::ranges::none_of(export_files_in(part), marks_an_export)) continue;
    save_folder(to.folder.exports(number) / part.filename(), [&](const Path& copy) {
      const Manifest original = Manifest::of_run(from.folder.path());
      for (const auto& file : std::filesystem::recursive_directory_iterator(part)) {
        if (!file.is_regular_file() || (!is_export_file(file) && !original.lists(file))) continue;
        const Path place = copy / file.path().lexically_relative(part);
        create_parent_folders(place);
        copy_whole(file, place);
      }
    });
  }
  import_log();
  reporter.fold_begins(to.folder, fold);
  Manifest::of_run(to.folder.path()).claim(to.folder.outcome(fold));
  copy_whole(from.folder.outcome(fold), to.folder.outcome(fold));
}

}  // namespace tightfit
