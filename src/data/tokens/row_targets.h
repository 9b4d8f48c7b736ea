// Reads the labels that depend on more than their own cell: the tags of a row's words, its answer, and its rank.
#pragma once

#include <string>
#include <vector>

#include "data/labels/label_spool.h"
#include "data/splits/column_cells.h"
#include "data/tokens/dataset.h"

namespace tightfit {

// Fills `data.targets`, which has its scheme, from the labels. Returns notes for the user.
std::vector<std::string> read_targets(const LabelSpool& labels, Dataset& data);

// Gives the candidates of a ranking their groups, and refuses a group that has no positive.
Groups group_candidates(const ColumnCells& column, Targets& targets);

// Refuses any label of the chunk that can be seen to be bad without a tokenizer.
void check_labels(const LabelScheme& scheme, const RowChunk& chunk);

}  // namespace tightfit
