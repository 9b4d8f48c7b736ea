// Gives a training step one of the two forms that each row has under --augment.
#pragma once

#include <memory>
#include <optional>

#include "base/random.h"
#include "data/tokens/symmetry.h"
#include "tasks/step_source.h"

namespace tightfit {

// A row's form is drawn from the key, the epoch and the row's number. Without a key, it is always the first.
std::unique_ptr<StepSource> one_form_of(std::unique_ptr<StepSource> steps, Mirror mirror, std::optional<Key> key);

}  // namespace tightfit
