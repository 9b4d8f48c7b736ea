// Keeps a run whose --model or --teacher is an earlier run from being scored on rows that the earlier one trained on.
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

// Counts the held-out rows that their fold's earlier model has trained on.
size_t count_leaks(const Folds& folds, const EarlierRows& seen);

// Makes folds or a split like `drawn` that hold out no such row. Refuses if too few rows are left for that.
Folds hold_out_unseen(const SplitSettings& split, const Targets& targets, const Groups& groups, const Folds& drawn,
                      const EarlierRows& seen);

// Keeps the rows of --valid or --test that an earlier model has trained on out of every score.
void leave_seen_rows_unscored(Dataset& table, const EarlierRows& seen, Observer& observer);

}  // namespace tightfit
