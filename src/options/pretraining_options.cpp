#include "options/pretraining_options.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/json.h"
#include "options/option_values.h"
#include "tightfit/options.h"

namespace tightfit {
namespace {

void reword(Option& option) {
  static const std::map<std::string_view, std::string_view> kHelp = {
      {"model", "the encoder to start from, as a Hub name or a folder"},
      {"train",
       "the texts to learn from: a table, a FASTA file, a .txt file with one text on each line, or a .npy file of "
       "token ids"},
      {"valid", "texts to score after each epoch"},
      {"text", "a table's column of texts, or of lists of token ids"},
      {"valid-text", "the text column of --valid [the same as --text]"},
      {"valid-fraction",
       "hold out this share of the rows for validation; 0 trains on everything [0.1 without --valid]"},
      {"rows", "use only the first N texts of --train"},
      {"max-length",
       "the most tokens in a row; a longer text is split into several rows [the model's limit, at most 512]"},
      {"metric", "the metric that --keep and --patience use: loss or masked_accuracy [loss]"},
      {"epochs", "passes over the training rows [3]"},
      {"head-lr", "the peak learning rate of the head [the same as --lr]"},
      {"dropout", "the dropout probability throughout the model [from the model's config]"},
      {"keep", "whether to keep the weights with the best validation score, or the last ones [best]"},
      {"export", "what to save; LoRA adapters are merged into the model [model]"}};
  if (const auto found = kHelp.find(option.name); found != kHelp.end()) option.help = found->second;
  if (option.name == "out" && option.required) option.help = "the folder for the model and the log";
  if (option.name == "text" || option.name == "valid-text") {
    option.placeholder = "COL";
    option.most_words = 1;
  } else if (option.name == "export") {
    option.placeholder = "model|none";
    option.choices = {"model", "none"};
  }
}

}  // namespace

void adapt_to_pretraining(OptionTable& table, Pretraining& options) {
  for (OptionGroup& group : table) {
    std::erase_if(group.options, [](const Option& option) { return option.rules.needs_labels; });
    std::ranges::for_each(group.options, reword);
  }
  std::erase_if(table, [](const OptionGroup& group) { return group.options.empty(); });
  table.insert(
      std::ranges::find(table, "Optimisation", &OptionGroup::title),
      {"Pre-training",
       {{.name = "mask-rate",
         .field = &options.mask_rate,
         .placeholder = "SHARE",
         .help = "the share of each row's tokens to mask and predict",
         .range = {.highest = 1, .without_lowest = true}},
        {.name = "train-tokenizer",
         .field = &options.train_tokenizer,
         .placeholder = "SIZE",
         .help = "with --random-init, first learn a byte-level BPE tokenizer with this many tokens from --train",
         .range = {.lowest = 1, .highest = 1e6},
         .rules = {.replaces = {"tokenizer"}}}}});
}

void refuse_options_of_the_other_job(TrainOptions options) {
  if (options.resources.precision == "int8")
    refuse("--precision int8: is too coarse to train in.\nTrain without it, and then pass it to predict or evaluate.");
  const bool pretrains = options.pretraining.enabled;
  const Json::Object own = options_json(option_table(options));
  options.pretraining.enabled = !pretrains;
  TrainOptions untouched{.pretraining = {.enabled = !pretrains}};
  const Json defaults = options_json(option_table(untouched));
  for (auto [key, value] : options_json(option_table(options))) {
    if (value.dump() == defaults[key].dump() || std::ranges::count(own, key, &Json::Object::value_type::first) > 0)
      continue;
    std::ranges::replace(key, '_', '-');
    refuse("--{}: is an option of {}.\nLeave it out.", key,
           pretrains ? "train, not of pretrain" : "pretrain, not of train");
  }
}

}  // namespace tightfit
