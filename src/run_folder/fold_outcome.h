// Saves and loads a fold's result and logits. A run's tables are always made from these files, so it does not matter
// when or in which process a fold was trained.
#pragma once

#include <optional>
#include <vector>

#include <memory>
#include "base/files.h"
#include "base/scratch_file.h"
#include "tightfit/results.h"

namespace tightfit {

struct FoldOutcome {
  FoldResult result;
  // The held-out rows come first, then each table that every fold predicts. A fold that was stopped unscored has none.
  std::vector<std::vector<float>> logits;
  Json curves = Json::Object{};  // what the advice needs of the learning curves; empty if they were not followed
  // If the logits are too many to hold, these files have them, and those of `logits` are empty.
  std::vector<std::shared_ptr<ScratchFile>> files;
};

void write_outcome(const Path& file, const FoldOutcome& outcome);

// Returns nothing if there is no such file. It reads only the logits of `table`, and leaves the others empty.
// They go to `into`, unless that is null.
std::optional<FoldOutcome> read_outcome(const Path& file, std::optional<size_t> table = std::nullopt,
                                        ScratchFile* into = nullptr);
bool holds_finished_outcome(const Path& file);

}  // namespace tightfit
