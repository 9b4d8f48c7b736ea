#include "train/run_rules.h"

#include "ranks/ranks.h"
#include "train/run_folder.h"
#include "train/run_record.h"

namespace tightfit {
namespace {

Json earlier_record(const TrainOptions& options) {
  const Checkpointing& wishes = options.checkpointing;
  const bool goes_on = options.folding.fold || (!options.overwrite && (wishes.resume || !wishes.resume_from.empty()));
  std::optional<RunRecord> record = goes_on ? read_record(RunFolder(options.out).record()) : std::nullopt;
  if (!record && !wishes.resume_from.empty()) record = read_record(RunFolder(wishes.resume_from).record());
  if (!record || record->rules != kFirstRules) return Json::Object{};
  return Json::Object{{"options", record->options}, {"contents", record->contents}};
}

}  // namespace

RunRules rules_for(const TrainOptions& options) {
  std::string text = is_later_rank() ? "" : earlier_record(options).dump();
  if (Ranks* ranks = Ranks::joined()) ranks->broadcast_all(text);
  const Json record = Json::parse(text, "the run's record");
  if (record["options"].is_null()) return {};
  return {kFirstRules, record["options"], record["contents"]};
}

void follow_rules(TrainOptions& options, const RunRules& rules) {
  if (!rules.are_first() || options.pretraining.enabled) return;
  const JsonFields earlier(rules.options, "the run's record");
  if (options.task.empty()) options.task = earlier.text("task", "");
  if (options.positive.empty() && options.task == "binary") options.positive = earlier.text("positive", "");
  options.no_standardize = options.task == "regression";
}

}  // namespace tightfit
