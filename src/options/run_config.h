// Holds a run's options in the forms in which the run records them.
#pragma once

#include <map>
#include <string>

#include "base/json.h"
#include "tightfit/option_table.h"
#include "tightfit/options.h"

namespace tightfit {

struct RunConfig {
  // `resolved` is `given` with every default filled in.
  RunConfig(const TrainOptions& given, TrainOptions resolved);

  // Returns the whole of `config.json`.
  Json json() const;
  JsonFields fields() const { return {options, "the run's options"}; }

  Json::Object options;   // all of them, resolved
  Json::Object defaults;  // those that were not given, and that the run worked out
  Json::Object fixed;     // those that a resumed run may not change
  std::string command;    // gives the same run again
};

// Puts Hub names in place of their folders, and unsets the options that are about one command alone.
TrainOptions as_recorded(TrainOptions options);

// Returns every option of `options` by its name. None is required, since a flag may still give it.
std::map<std::string, Option> options_by_name(TrainOptions& options);
void copy_value(const Option& from, const Option& to);
inline TrainOptions untouched_like(const TrainOptions& options) {
  return {.pretraining = {.enabled = options.pretraining.enabled}};
}

}  // namespace tightfit
