// A recipe as a run's record holds it, and as it passes between ranks.
#pragma once

#include "base/json.h"
#include "plan/recipe.h"

namespace tightfit {

Json recipe_json(const Recipe& recipe);
Recipe read_recipe(const JsonFields& fields);

}  // namespace tightfit
