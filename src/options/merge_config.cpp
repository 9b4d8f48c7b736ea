#include "options/merge_config.h"

#include <algorithm>
#include <map>
#include <set>

#include "data/labels/label_scheme.h"
#include "options/option_values.h"
#include "options/run_config.h"
#include "tightfit/option_table.h"

namespace tightfit {
namespace {

struct Flags {
  const TrainOptions& values;
  std::set<std::string, std::less<>> given;
  std::set<std::string, std::less<>> changed;  // those that differ from the file

  bool has(std::string_view name) const { return given.contains(name); }
  bool changes(std::string_view name) const { return changed.contains(name); }
};

// The option table lists the plain contradictions. These three functions have those that depend on a flag's value.
void drop_what_was_for_other_inputs(TrainOptions& file, bool is_a_runs, const Flags& flags) {
  if (flags.changes("model") && !file.model.empty()) file.base_model = file.revision = "";
  if (flags.has("random-init") && flags.values.random_init && std::ranges::count(file.exports, "adapter") > 0)
    file.exports.clear();
  if (flags.has("task") && !takes_positive(flags.values.task)) file.positive.clear();
  if (flags.has("task") && !takes_amounts(flags.values.task)) file.label_transform.clear();
  if (flags.changes("label") && !file.columns.label.empty()) file.columns.label_names.clear();
  if (is_a_runs && (flags.changes("model") || flags.changes("tokenizer"))) file.tokenizing.pad_id.reset();
  // A run's choices were made for its own labels, even those that its user made.
  if (is_a_runs && flags.changes("label")) file.columns.missing_label.clear();
  if (is_a_runs && (flags.changes("label") || flags.changes("task")))
    file.task = file.positive = file.loss = file.choosing.metric = "";
}

void drop_the_other_split(TrainOptions& file, const Flags& flags) {
  // With a fold column, a count that the user did not give is only what the earlier table had.
  if (std::ranges::count(file.earlier_defaults, "folds") > 0 && !file.folding.fold_column.empty())
    file.folding.folds.reset();
  if (!flags.has("valid-fraction")) return;

  const bool has_folds = flags.has("folds") || flags.has("fold-column");
  if (!has_folds) file.folding = {.group = file.folding.group};
  if (flags.values.valid_fraction > 0.0) {
    file.valid.clear();
    file.valid_text.clear();
    file.valid_arrays = {};
  } else if (!has_folds && !flags.has("valid") && file.valid.empty()) {
    file.choosing = {.metric = file.choosing.metric};
  }
}

void drop_what_was_for_another_device(TrainOptions& file, bool is_a_runs, const Flags& flags) {
  Resources& resources = file.resources;
  const Resources& wanted = flags.values.resources;
  if (flags.changes("device")) {
    if (is_a_runs) resources.precision = "auto";
    if (wanted.device == "cpu") {
      resources = {.precision = resources.precision == "f16" ? "auto" : resources.precision,
                   .threads = resources.threads,
                   .memory = resources.memory,
                   .rank_timeout = resources.rank_timeout};
    } else if (wanted.device != "auto") {
      file.spill_dir.clear();
      if (resources.precision == "int16") resources.precision = "auto";
    }
  }
  const bool needs_xla = flags.has("device-memory") || flags.has("dump-stablehlo") ||
                         (flags.has("precision") && wanted.precision == "f16");
  if (is_a_runs && needs_xla && resources.device == "cpu") {
    resources.device = "auto";
    if (resources.precision == "int16") resources.precision = "auto";
  }
}

}  // namespace

TrainOptions merge_config(TrainOptions file, bool is_a_runs, TrainOptions flags, std::span<const std::string> given) {
  TrainOptions untouched = untouched_like(flags);
  TrainOptions named = as_recorded(flags);
  const std::map<std::string, Option> unset = options_by_name(untouched);
  const std::map<std::string, Option> in_file = options_by_name(file);
  const std::map<std::string, Option> of_flags = options_by_name(flags);
  const std::map<std::string, Option> by_hub_name = options_by_name(named);

  Flags sent{flags};
  for (const auto& [name, option] : in_file) {
    if (std::ranges::count(given, name) == 0) continue;
    sent.given.insert(name);
    const std::string before = value_of(option).dump();
    if (value_of(of_flags.at(name)).dump() != before && value_of(by_hub_name.at(name)).dump() != before)
      sent.changed.insert(name);
  }
  // Even the recorded value of 0 changes the split, since it drops the folds.
  if (sent.has("valid-fraction") && file.folding.folds) sent.changed.insert("valid-fraction");
  for (const std::string& name : sent.given) {
    for (const std::string& other : in_file.at(name).rules.replaces) {
      if (in_file.contains(other)) copy_value(unset.at(other), in_file.at(other));
    }
  }
  for (const std::string& name : file.earlier_defaults) {
    const Option& option = in_file.at(name);
    if (std::ranges::any_of(option.rules.default_follows,
                            [&](const std::string& other) { return sent.changes(other); }))
      copy_value(unset.at(name), option);
    if (!sent.has(name)) flags.earlier_defaults.push_back(name);
  }
  drop_what_was_for_other_inputs(file, is_a_runs, sent);
  drop_the_other_split(file, sent);
  drop_what_was_for_another_device(file, is_a_runs, sent);

  for (const auto& [name, option] : of_flags) {
    if (!sent.has(name)) copy_value(in_file.at(name), option);
  }
  return flags;
}

}  // namespace tightfit
