#include "train/settings/run_rules.h"

#include "base/error.h"
#include "data/labels/label_scheme.h"
#include "ranks/ranks.h"

namespace tightfit {

RunRules shared_rules(const RunRules& own) {
  Ranks* ranks = Ranks::joined();
  if (ranks == nullptr) return own;
  std::string text = Json(Json::Object{{"number", own.number},
                                       {"options", own.options},
                                       {"contents", own.contents},
                                       {"chat", json_of(own.chat)}})
                         .dump();
  ranks->broadcast_all(text);
  const JsonFields shared(Json::parse(text, "the run's record"), "the run's record");
  return {shared.integer("number", kRules), shared.json()["options"], shared.json()["contents"], chat_in(shared)};
}

void follow_rules(TrainOptions& options, const RunRules& rules) {
  if (rules.number >= kRulesOfChosenDefaults) return;
  const JsonFields earlier(rules.options, "the run's record");
  const double rate = earlier.number("lr", 0);
  const bool was_default = earlier.has("lora") ? rate == 2e-4 : rate == 2e-5 || rate == 1e-5;
  if (!options.optimisation.lr && was_default) options.optimisation.lr = rate;
  if (options.pretraining.enabled) return;
  if (const std::string& start = options.optimisation.head_start; !start.empty() && start != "random")
    refuse("--head-start: the run that is resumed began with a random head.\nLeave it out, or name another --out.");
  options.optimisation.head_start = "random";
  if (!rules.are_first()) return;
  if (options.task.empty()) options.task = earlier.text("task", "");
  if (options.positive.empty() && takes_positive(options.task)) options.positive = earlier.text("positive", "");
  options.no_standardize = takes_amounts(options.task);
}

}  // namespace tightfit
