#pragma once

#include "base/json.h"
#include "tightfit/option_table.h"

namespace tightfit {

// Each option under its name with underscores; null when unset.
Json::Object options_json(const OptionTable& table);

template <class Options>
void check(Options options) {
  check_options(option_table(options));
}

inline void check_for_plan(TrainOptions options) { check_options(plan_option_table(options)); }

}  // namespace tightfit
