// Every option, described once. Front ends build their flags and help from these tables, and the library checks and
// records options by them.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tightfit/options.h"

namespace tightfit {

// The numbers that an option takes.
struct NumberRange {
  double lowest = 0;
  double highest = std::numeric_limits<double>::infinity();
  bool without_lowest = false;
  bool without_highest = false;
};

// How an option of `train` meets --resume, `pretrain` and --config. Other options are named without their dashes.
struct OptionRules {
  bool may_change = false;            // a resumed run may give it another value; files are compared by what they hold
  bool needs_labels = false;          // so `pretrain` does not have it
  bool is_recorded = true;            // `config.json` keeps it; if not, it is about one command alone
  std::vector<std::string> replaces;  // as a flag, it unsets these in a --config
  std::vector<std::string> default_follows;  // a recorded default is worked out again when a flag changes one of these
};

// One option, bound to its field in an options struct.
struct Option {
  using Field = std::variant<bool*, int64_t*, double*, std::optional<int64_t>*, std::optional<double>*, std::string*,
                             std::vector<std::string>*, std::array<double, 2>*>;

  std::string name;  // the flag without its dashes, such as "max-length"
  Field field;
  std::string placeholder;  // what stands for the value in help
  std::string help;         // a default that the field does not show ends this, in brackets
  bool required = false;
  std::vector<std::string> choices;
  NumberRange range;
  size_t most_words = std::numeric_limits<size_t>::max();  // in a list
  OptionRules rules;
  bool positional = false;  // its values may be given without the flag
  bool common = false;      // most jobs need it, so --help lists it, and not only --help-all

  // Sets the field from the words that follow the flag. Refuses a number that does not parse.
  void assign(std::span<const std::string> words) const;
  // The field as it would be typed; "" when it is unset or a switch.
  std::string spelled() const;
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

using OptionTable = std::vector<OptionGroup>;

// Those of `train`, or of `pretrain` if `options.pretraining` is enabled.
OptionTable option_table(TrainOptions& options);
// The same options, with `out` not required.
OptionTable plan_option_table(TrainOptions& options);
OptionTable option_table(PredictorOptions& options);
OptionTable option_table(PredictOptions& options);
OptionTable option_table(EvaluateOptions& options);
OptionTable option_table(BlendOptions& options);
OptionTable option_table(TokenizeOptions& options);
OptionTable option_table(DevicesOptions& options);

// The options as a JSON list, with each one's group, key, type, default and help, for generating a front end.
std::string to_json(const OptionTable& table);

// Refuses a required option that is missing, and a value outside its choices or range.
void check_options(const OptionTable& table);

// The `tightfit train` or `pretrain` command, quoted for a shell, without the options that are at their default.
std::string command_line(TrainOptions options);

}  // namespace tightfit
