#include "options/run_config.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "model_files/hub_names.h"
#include "options/option_values.h"
#include "run_folder/run_folder.h"

namespace tightfit {

RunConfig::RunConfig(const TrainOptions& given, TrainOptions resolved) {
  TrainOptions asked = as_recorded(given);
  command = command_line(asked);
  TrainOptions untouched = untouched_like(given);
  const Json as_given = options_json(option_table(asked));
  const Json unset = options_json(option_table(untouched));
  resolved = as_recorded(std::move(resolved));
  for (const OptionGroup& group : option_table(resolved)) {
    for (const Option& option : group.options) {
      const auto& entry = options.emplace_back(key_of(option), value_of(option));
      if (!option.rules.may_change) fixed.push_back(entry);
      const std::string nothing = unset[entry.first].dump();
      const bool was_left =
          as_given[entry.first].dump() == nothing || std::ranges::count(given.earlier_defaults, option.name) > 0;
      if (was_left && entry.second.dump() != nothing) defaults.push_back(entry);
    }
  }
}

Json RunConfig::json() const {
  Json::Object all = {{std::string(kConfigFormatKey), kConfigFormat}};
  all.insert(all.end(), options.begin(), options.end());
  all.emplace_back(kConfigDefaultsKey, defaults);
  return all;
}

TrainOptions as_recorded(TrainOptions options) {
  if (!options.model_name.empty()) options.model = options.model_name;
  if (!options.base_model_name.empty()) options.base_model = options.base_model_name;
  options.tokenizing.tokenizer = hub_name_of(options.tokenizing.tokenizer);
  // If a config held `overwrite`, reading it back would destroy a run unasked.
  TrainOptions untouched = untouched_like(options);
  const std::map<std::string, Option> unset = options_by_name(untouched);
  for (const auto& [name, option] : options_by_name(options)) {
    if (!option.rules.is_recorded) copy_value(unset.at(name), option);
  }
  return options;
}

std::map<std::string, Option> options_by_name(TrainOptions& options) {
  std::map<std::string, Option> found;
  for (const OptionGroup& group : option_table(options)) {
    for (const Option& option : group.options) found.emplace(option.name, option).first->second.required = false;
  }
  return found;
}

void copy_value(const Option& from, const Option& to) {
  std::visit([&]<class T>(T* field) { *field = *std::get<T*>(from.field); }, to.field);
}

}  // namespace tightfit
