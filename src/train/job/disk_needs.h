// Works out what a run will write on each disk, and refuses a run that has no room.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "graph/model.h"
#include "tightfit/results.h"
#include "train/settings/settings.h"
#include "train/tables/training_data.h"

namespace tightfit {

struct TrainingJob;

// These are upper bounds on the bytes of one fold's files.
struct FileSizes {
  uint64_t exports = 0;
  uint64_t checkpoint = 0;    // 0 if none is saved
  uint64_t best_weights = 0;  // 0 if they are never kept on disk
  uint64_t spill = 0;
};

FileSizes file_sizes(const Settings& settings, const TrainingData& data, std::span<const int32_t> folds,
                     const Model& model, const Path& tokenizer_folder);
std::vector<PlanResult::Place> disk_needs(const TrainingJob& job);

// Throws `DoesNotFit` if some disk lacks the room for its places. `replaced` are files that count as free.
// `earlier_run_bytes` are those of a run that stays in --out until this one has finished.
void require_disk(std::span<const PlanResult::Place> places, std::span<const Path> replaced,
                  uint64_t earlier_run_bytes);
// Returns a phrase such as "1.2 GiB in --out, 300 MiB in --spill-dir".
std::string disk_in_words(std::span<const PlanResult::Place> places, uint64_t earlier_run_bytes = 0);

}  // namespace tightfit
