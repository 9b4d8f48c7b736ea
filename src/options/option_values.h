// Turns options into JSON and back, and checks their values.
#pragma once

#include <string>

#include "base/json.h"
#include "tightfit/option_table.h"
#include "tightfit/options.h"

namespace tightfit {

// Each option under its name with underscores; null when unset.
Json::Object options_json(const OptionTable& table);

// The option's name as a key of config.json.
std::string key_of(const Option& option);
// Its value there.
Json value_of(const Option& option);
// Sets the field from a value such as `options_json` gives. Refuses one of another type, or outside the option's
// choices or range. A null changes nothing.
void assign_json(const Option& option, const Json& value);

template <class Options>
void check(Options options) {
  check_options(option_table(options));
}

inline void check_for_plan(TrainOptions options) { check_options(plan_option_table(options)); }

}  // namespace tightfit
