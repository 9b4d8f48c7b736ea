#include "train/job/source_folds.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "run_folder/run_folder.h"

namespace tightfit {

bool has_source_fold(const TrainingJob& job, int32_t fold) {
  const Path wanted = RunFolder(job.options.model).exports(fold);
  return std::ranges::any_of(job.sources, [&](const Path& source) { return source.parent_path() == wanted; });
}

void check_source_folds(const TrainingJob& job) {
  const RunFolder source(job.options.model);
  if (!has_folds(source.path())) return;
  const int64_t count = is_present(source.config()) ? JsonFields::load(source.config()).integer("folds", 0)
                                                    : source.fold_folders().back() + int64_t{1};
  if (!job.data.cross_validates || job.data.folds.count != count) {
    refuse(
        "--model: {} has {}, and each fold here would start from the one of its own number.\nTrain as many folds, or "
        "name one of them, such as {}.",
        source.path().string(), counted(count, "fold"), job.sources.front().string());
  }
  for (const int32_t fold : job.wanted_folds()) {
    if (!has_source_fold(job, fold))
      refuse("--model: {} has not saved fold {}.\nTrain that first, or choose another with --fold.",
             source.path().string(), fold);
  }
}

}  // namespace tightfit
