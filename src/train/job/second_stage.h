// A run whose --model is an earlier run: what it takes over from that, and which rows it may be scored on.
#pragma once

#include <span>

#include "base/observer.h"
#include "data/splits/groups.h"
#include "model_files/model_folder.h"
#include "tightfit/options.h"
#include "train/job/seen_rows.h"

namespace tightfit {

// Fills in the length, the columns and the label transform of the earlier run, where the options leave them out.
void inherit_from_first_stage(TrainOptions& options, const ModelFolder& model);

// Whether the model is a run that took these label columns as amounts.
bool continues_a_regression(const TrainOptions& options, const ModelFolder& model);

// How many held-out rows their fold's starting model has trained on. `states` are from `SeenRows::in`.
size_t count_leaks(const Folds& folds, std::span<const int32_t> states, bool by_fold);

// Folds or a split like `drawn`, which hold out no such row. Refuses if too few rows are left for that.
Folds hold_out_unseen(const TrainOptions& options, const Targets& targets, const Groups& groups, const Folds& drawn,
                      std::span<const int32_t> states, const SeenRows& seen);

// Keeps the rows of --valid or --test that a starting model has trained on out of every score.
void leave_seen_rows_unscored(Dataset& table, const SeenRows& seen, Observer& observer);

}  // namespace tightfit
