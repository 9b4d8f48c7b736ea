// Keeps a run whose --model is an earlier run from being scored on rows that the earlier one trained on.
#pragma once

#include <cstdint>
#include <span>

#include "base/observer.h"
#include "data/labels/targets.h"
#include "data/splits/folds.h"
#include "data/splits/groups.h"
#include "data/tokens/dataset.h"
#include "train/settings/settings.h"
#include "train/tables/seen_rows.h"

namespace tightfit {

// Counts the held-out rows that their fold's starting model has trained on. `states` are from `SeenRows::in`.
size_t count_leaks(const Folds& folds, std::span<const int32_t> states, bool by_fold);

// Makes folds or a split like `drawn` that hold out no such row. Refuses if too few rows are left for that.
Folds hold_out_unseen(const SplitSettings& split, const Targets& targets, const Groups& groups, const Folds& drawn,
                      std::span<const int32_t> states, const SeenRows& seen);

// Keeps the rows of --valid or --test that a starting model has trained on out of every score.
void leave_seen_rows_unscored(Dataset& table, const SeenRows& seen, Observer& observer);

}  // namespace tightfit
