#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "base/wording.h"
#include "data/labels/label_scheme.h"
#include "data/tokens/text_encoder.h"
#include "options/merge_config.h"
#include "options/option_values.h"
#include "options/run_config.h"
#include "run_folder/run_folder.h"
#include "tightfit/config.h"
#include "tightfit/errors.h"
#include "tightfit/option_table.h"
#include "tightfit/options.h"
#include "tightfit/trainer_arguments.h"

namespace tightfit {
namespace {

std::string name_of_key(std::string key) {
  std::ranges::replace(key, '_', '-');
  return key;
}

// Format 1 did not record which values were defaults, so a value that equals the default is taken for one.
std::vector<std::string> defaults_of_format_1(const TrainOptions& file) {
  const bool has_folds = file.folding.folds || !file.folding.fold_column.empty();
  const bool had_one_split = !has_folds && (!file.valid.empty() || file.valid_fraction != 0.0);
  const std::map<std::string, bool> guesses = {

      {"pooling", file.pooling == "first" || file.pooling == "last"},
      {"max-length", file.tokenizing.max_length == kLongestDefaultLength},
      {"export", !file.lora && file.exports == std::vector<std::string>{"model"}},
      {"lora-alpha", file.lora && file.lora_alpha == 2 * *file.lora},
      {"metric", file.choosing.metric == "mse"},
      {"keep", file.choosing.keep == (had_one_split ? "best" : "last")},
      {"folds", !file.folding.fold_column.empty()}};
  std::vector<std::string> names;
  for (const auto& [name, is_default] : guesses) {
    if (is_default) names.push_back(name);
  }
  return names;
}

void migrate_format_1(const JsonFields& config, TrainOptions& file) {
  file.earlier_defaults = defaults_of_format_1(file);
  // A run of format 1 neither standardised its labels nor took a transform from the run that it started from.
  if (config.has("no_standardize") || !takes_amounts(file.task)) return;
  file.no_standardize = true;
  if (file.label_transform.empty()) file.label_transform = "none";
}

[[noreturn]] void refuse_key(const JsonFields& config, const std::string& key,
                             const std::map<std::string, Option>& options, bool pretrains) {
  if (config.has("model_type") || config.has("architectures"))
    refuse("{}: is a model's config, not a run's.\nPass the config.json at the top of a run's folder.", config.place());
  if (TrainOptions other{.pretraining = {.enabled = !pretrains}}; options_by_name(other).contains(name_of_key(key))) {
    refuse("{}: {} is an option of {}.\nUse that command, or remove the key.", config.place(), in_quotes(key),
           pretrains ? "train, not of pretrain" : "pretrain (or plan --pretrain), not of train");
  }
  std::vector<std::string> known;
  known.reserve(options.size());
  for (const auto& entry : options) known.push_back(key_of(entry.second));
  refuse("{}: {} is not an option of a run.\n{}", config.place(), in_quotes(key),
         advice_on_option(key, known, "The keys are the flags that tightfit train --help-all lists."));
}

TrainOptions options_in(const JsonFields& config, bool pretrains) {
  if (config.integer(kConfigFormatKey, kConfigFormat) > kConfigFormat) {
    refuse("{}: its {} is {}, from a later version of tightfit.\nUpgrade tightfit.", config.place(), kConfigFormatKey,
           config.integer(kConfigFormatKey, 0));
  }
  TrainOptions result{.pretraining = {.enabled = pretrains}};
  const std::map<std::string, Option> options = options_by_name(result);
  std::set<std::string> seen;
  for (const auto& [written, value] : *config.json().get_if<Json::Object>()) {
    if (written == kConfigFormatKey || written == kConfigDefaultsKey) continue;
    std::string key = written;
    std::ranges::replace(key, '-', '_');
    const auto option = options.find(name_of_key(key));
    if (option == options.end()) refuse_key(config, written, options, pretrains);
    if (!seen.insert(key).second) refuse("{}: has {} twice.\nKeep one.", config.place(), in_quotes(key));
    try {
      assign_json(option->second, value);
    } catch (const InputError& error) {
      const std::string_view problem = error.what();
      refuse("{}, key {}{}", config.place(), in_quotes(written), problem.substr(problem.find(':')));
    }
  }
  if (config.integer(kConfigFormatKey, 0) == 1) migrate_format_1(config, result);
  std::erase_if(result.earlier_defaults, [&](const std::string& name) { return !options.contains(name); });
  // A value that the user has edited since is no longer a default.
  const JsonFields defaults = config.object(kConfigDefaultsKey);
  for (const auto& [name, option] : options) {
    if (defaults.has(key_of(option)) && defaults.json()[key_of(option)].dump() == value_of(option).dump())
      result.earlier_defaults.push_back(name);
  }
  return result;
}

}  // namespace

TrainOptions read_config(const std::string& file, TrainOptions flags, std::span<const std::string> given) {
  const JsonFields config = JsonFields::load(file);
  TrainOptions in_file = options_in(config, flags.pretraining.enabled);
  return merge_config(std::move(in_file), config.has(kConfigFormatKey), std::move(flags), given);
}

}  // namespace tightfit
