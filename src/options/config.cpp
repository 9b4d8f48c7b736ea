#include "tightfit/config.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/wording.h"
#include "options/config_precedence.h"
#include "options/option_values.h"
#include "run_folder/run_folder.h"
#include "tightfit/messages.h"

namespace tightfit {
namespace {

std::map<std::string, Option> options_by_key(TrainOptions& options) {
  std::map<std::string, Option> found;
  for (const OptionGroup& group : option_table(options)) {
    for (Option option : group.options) {
      // A flag may still give it.
      option.required = false;
      found.emplace(key_of(option), option);
    }
  }
  return found;
}

[[noreturn]] void refuse_key(const JsonFields& config, const std::string& key,
                             const std::map<std::string, Option>& options, bool pretrains) {
  if (config.has("model_type") || config.has("architectures"))
    refuse("{}: is a model's config, not a run's.\nPass the config.json at the top of a run's folder.", config.place());
  if (TrainOptions other{.pretraining = {.enabled = !pretrains}}; options_by_key(other).contains(key)) {
    refuse("{}: {} is an option of {}.\nUse that command, or remove the key.", config.place(), in_quotes(key),
           pretrains ? "train, not of pretrain" : "pretrain (or plan --pretrain), not of train");
  }
  std::vector<std::string> known;
  known.reserve(options.size());
  for (const auto& entry : options) known.push_back(entry.first);
  // Transformers' name for it is too unlike ours to be found by spelling.
  const std::string meant = key == "learning_rate" || key == "learning-rate" ? "lr" : key;
  refuse("{}: {} is not an option of a run.\n{}", config.place(), in_quotes(key),
         suggestion(meant, known, "The keys are the flags that tightfit train --help lists."));
}

TrainOptions options_in(const JsonFields& config, bool pretrains) {
  if (config.integer(kConfigFormatKey, kConfigFormat) > kConfigFormat) {
    refuse("{}: its {} is {}, from a later version of tightfit.\nUpgrade tightfit.", config.place(), kConfigFormatKey,
           config.integer(kConfigFormatKey, 0));
  }
  TrainOptions result{.pretraining = {.enabled = pretrains}};
  const std::map<std::string, Option> options = options_by_key(result);
  std::set<std::string> seen;
  for (const auto& [written, value] : *config.json().get_if<Json::Object>()) {
    if (written == kConfigFormatKey) continue;
    std::string key = written;
    std::ranges::replace(key, '-', '_');
    const auto option = options.find(key);
    if (option == options.end()) refuse_key(config, written, options, pretrains);
    if (!seen.insert(key).second) refuse("{}: has {} twice.\nKeep one.", config.place(), in_quotes(key));
    try {
      assign_json(option->second, value);
    } catch (const InputError& error) {
      const std::string_view problem = error.what();
      refuse("{}, key {}{}", config.place(), in_quotes(written), problem.substr(problem.find(':')));
    }
  }
  // A run that was recorded before these defaults existed had neither.
  if (config.has(kConfigFormatKey) && !config.has("no_standardize") && result.task == "regression") {
    result.no_standardize = true;
    if (result.label_transform.empty()) result.label_transform = "none";
  }
  return result;
}

}  // namespace

TrainOptions read_config(const std::string& file, TrainOptions flags, std::span<const std::string> given) {
  const JsonFields config = JsonFields::load(file);
  TrainOptions in_file = options_in(config, flags.pretraining.enabled);
  give_way(in_file, config.has(kConfigFormatKey), flags, given);
  const std::map<std::string, Option> values = options_by_key(in_file);
  for (const auto& [key, option] : options_by_key(flags)) {
    if (std::ranges::count(given, option.name) > 0) continue;
    const Option::Field& source = values.at(key).field;
    std::visit([&]<class T>(T* field) { *field = *std::get<T*>(source); }, option.field);
  }
  return flags;
}

}  // namespace tightfit
