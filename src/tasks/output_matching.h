// Matches the outputs of a trained model with a table's classes or labels, by name, so that each keeps its meaning.
#pragma once

#include <cstdint>

#include "data/labels/label_scheme.h"
#include "model_files/output_start.h"
#include "tasks/model_record.h"

namespace tightfit {

// `stored` is what the model's config says of its layer, which has `stored_rows` rows. The scales are left unset.
OutputStart match_outputs(const ModelRecord& stored, int64_t stored_rows, const LabelScheme& wanted,
                          bool has_soft_targets);

}  // namespace tightfit
