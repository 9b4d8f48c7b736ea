#include "train/loop/rank_start.h"

#include <fmt/ranges.h>

#include <utility>

#include "base/error.h"
#include "learner/learner.h"
#include "plan/recipe_record.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace {

RunRecord parse_record(const std::string& text) {
  const Json record = Json::parse(text, "a rank's options");
  return {.options = *record["options"].get_if<Json::Object>(), .contents = *record["contents"].get_if<Json::Object>()};
}

}  // namespace

void require_same_run(Ranks& ranks, const TrainingJob& job, RunRecord record) {
  // A resumed run may change these, and the ranks of one run may not.
  const Resources& resources = job.options.resources;
  record.options.insert(record.options.end(), {{"precision", resources.precision},
                                               {"layout", resources.layout},
                                               {"spill_dir", job.options.spill_dir.empty() ? Json() : Json("given")}});
  const std::vector<std::string> all =
      ranks.gather(Json(Json::Object{{"options", record.options}, {"contents", record.contents}}).dump());
  for (size_t rank = 1; rank < all.size(); ++rank) {
    if (all[rank] == all[0]) continue;
    refuse("between rank 0 and {}, {}.\nGive every rank the same command and files.", ranks.name_of(rank),
           fmt::join(differences(parse_record(all[0]), parse_record(all[rank])), "; "));
  }
}

Briefing share_briefing(Ranks& ranks, const Briefing& own) {
  Briefing shared{own.first_fold};
  ranks.broadcast(shared.first_fold);
  std::string recipe = own.precedent ? recipe_json(*own.precedent).dump() : "";
  ranks.broadcast_all(recipe);
  if (!recipe.empty()) shared.precedent = read_recipe({Json::parse(recipe, "the run's plan"), "the run's plan"});
  return shared;
}

void follow_run(const TrainingJob& job, const Json::Object& recorded_options, Backend& backend) {
  require_same_run(*backend.ranks(), job, record_of(job, recorded_options));
  const Briefing briefing = share_briefing(*backend.ranks(), {});
  if (!briefing.first_fold) return;
  LearnerOptions options = job.learner;
  options.precedent = briefing.precedent;
  options.output_start = job.output_start(*briefing.first_fold);
  options.profiles = false;
  Learner learner(backend, job.source_of(*briefing.first_fold), std::move(options));
  if (job.data.cross_validates) backend.hold_memory_steady();
  learner.load();
  learner.follow([&](int32_t fold) { return job.source_of(fold); });
}

}  // namespace tightfit
