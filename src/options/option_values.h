// Turns options into JSON and back, and checks their values.
#pragma once

#include <string>

#include "base/json.h"
#include "tightfit/option_table.h"
#include "tightfit/options.h"

namespace tightfit {

// Returns each option's value under its `key_of`, or null if it is unset.
Json::Object options_json(const OptionTable& table);

// Returns the option's key in config.json, which is its name with underscores.
std::string key_of(const Option& option);
// Returns the option's value as config.json holds it.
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
