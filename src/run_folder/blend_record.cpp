#include "run_folder/blend_record.h"

#include <cmath>

#include "base/digest.h"
#include "base/error.h"
#include "io/state_file.h"
#include "run_folder/fold_outcome.h"
#include "run_folder/run_folder.h"

namespace tightfit {

std::string identity_of_run(const Path& folder) {
  const std::optional<Path> run = run_holding(folder);
  if (!run || !is_present(RunFolder(*run).record())) return "";
  const RunFolder own(*run);
  const StateReader record(own.record());
  Digest digest;
  digest.add(record.header().text("id", ""));
  for (int32_t fold = 0; fold < record.header().object("options").integer("folds", 1); ++fold) {
    const std::optional<FoldOutcome> outcome = read_outcome(own.outcome(fold));
    digest.add_number(outcome ? static_cast<uint64_t>(outcome->result.steps) : 0);
  }
  return digest.hex();
}

Json blend_json(const Path& out, std::span<const BlendedRun> runs) {
  Json::Array list;
  for (const auto& [folder, weight] : runs) {
    const Path way = weakly_canonical(absolute(folder)).lexically_relative(weakly_canonical(absolute(out)));
    list.emplace_back(Json::Object{{"run", way.string()}, {"weight", weight}, {"identity", identity_of_run(folder)}});
  }
  return list;
}

std::vector<BlendedRun> blended_runs(const Path& folder) {
  const RunFolder own(folder);
  // A blend has neither a run's record nor a model's weights, so no other folder's config need be read.
  if (!is_present(own.config()) || is_present(own.record()) || !is_present(own.summary())) return {};
  const JsonFields config = JsonFields::load(own.config());
  std::vector<BlendedRun> runs;
  for (const Json& entry : config.has(kConfigFormatKey) ? config.list(kBlendKey) : std::span<const Json>()) {
    const JsonFields fields(entry, config.place());
    const double weight = fields.number("weight", 0);
    if (weight <= 0) continue;
    const Path run = proximate(canonical(folder) / fields.text("run", ""));
    if (!is_present(run))
      refuse(
          "{}: blends the run {}, which is not there.\nA blend holds no model, so keep its runs where they were beside "
          "it.",
          folder.string(), run.string());
    if (const std::string identity = identity_of_run(run); !identity.empty() && identity != fields.text("identity", ""))
      refuse(
          "{}: blends the run {}, which has been replaced or trained further since.\nBlend the runs again, with "
          "--overwrite.",
          folder.string(), run.string());
    runs.push_back({run, weight});
  }
  return runs;
}

}  // namespace tightfit
