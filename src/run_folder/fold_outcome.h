// What a fold leaves on disk for the run's tables. They are always made from these files, so it does not matter when or
// in which process a fold was trained.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/files.h"
#include "tightfit/results.h"

namespace tightfit {

struct FoldOutcome {
  FoldResult result;
  // The logits of its held-out rows, then of each table that every fold predicts. None, if it was stopped unscored.
  std::vector<std::vector<float>> logits;
};

void write_outcome(const Path& file, const FoldOutcome& outcome);

// Nothing if there is no such file. Of the logits, only those of `table` are read, and the others are left empty.
std::optional<FoldOutcome> read_outcome(const Path& file, std::optional<size_t> table = std::nullopt);
bool holds_finished_outcome(const Path& file);

}  // namespace tightfit
