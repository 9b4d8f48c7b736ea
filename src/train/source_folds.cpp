#include "train/source_folds.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "data/table_reader.h"
#include "train/run_folder.h"

namespace tightfit {

bool has_source_fold(const TrainingJob& job, int32_t fold) {
  const Path wanted = RunFolder(job.options.model).exports(fold);
  return std::ranges::any_of(job.sources, [&](const Path& source) { return source.parent_path() == wanted; });
}

void check_source_folds(const TrainingJob& job) {
  const RunFolder source(job.options.model);
  if (!has_folds(source.path())) return;
  const int64_t count = JsonFields::load(source.config()).integer("folds", 0);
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

std::optional<std::string> warning_of_leak(const TrainingJob& job) {
  const RunFolder source(job.options.model);
  if (!has_folds(source.path()) || !is_present(source.out_of_fold())) return std::nullopt;
  TableReader earlier(source.out_of_fold());
  std::optional<size_t> column = earlier.find_column("fold_number");
  if (!column) column = earlier.find_column("fold");
  if (!column) return std::nullopt;

  const Dataset& train = job.data.train;
  const auto id_of = [&](uint32_t row) { return train.ids[row]; };
  std::vector<uint32_t> by_id = all_rows(train.ids.size());
  std::ranges::sort(by_id, {}, id_of);
  int64_t moved = 0;
  while (earlier.next()) {
    const auto found = std::ranges::equal_range(by_id, std::string(earlier[0]), {}, id_of);
    // An id that is repeated does not tell its row.
    if (found.size() != 1) continue;
    const int32_t fold = job.data.folds.of_row[found.front()];
    moved += fold != Folds::kAlwaysTrained && std::to_string(fold) != earlier[*column] ? 1 : 0;
  }
  if (moved == 0) return std::nullopt;
  return fmt::format(
      "the folds are not those of {}, whose models have trained on {} that they are now scored on. That flatters the "
      "score.\n"
      "Take each row's fold from its oof.csv, with -1 for new rows, and pass --fold-column.",
      source.path().string(), counted(moved, "row"));
}

}  // namespace tightfit
