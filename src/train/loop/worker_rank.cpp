#include "train/loop/worker_rank.h"

#include <fmt/ranges.h>

#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "learner/learner.h"
#include "learner/learner_options.h"
#include "plan/recipe_record.h"

namespace tightfit {
namespace {

RunFingerprint parse_fingerprint(const std::string& text) {
  const Json sent = Json::parse(text, "a rank's options");
  return {*sent["options"].get_if<Json::Object>(), *sent["contents"].get_if<Json::Object>()};
}

}  // namespace

void require_same_run(Ranks& ranks, const TrainingJob& job, RunFingerprint fingerprint) {
  // A resumed run may change these, and the ranks of one run may not.
  const Json options = job.config.options;
  fingerprint.options.insert(fingerprint.options.end(),
                             {{"precision", options["precision"]},
                              {"layout", options["layout"]},
                              {"spill_dir", job.learner.spill_folder.empty() ? Json() : Json("given")}});
  const std::vector<std::string> all =
      ranks.gather(Json(Json::Object{{"options", fingerprint.options}, {"contents", fingerprint.contents}}).dump());
  for (size_t rank = 1; rank < all.size(); ++rank) {
    if (all[rank] == all[0]) continue;
    refuse("between rank 0 and {}, {}.\nGive every rank the same command and files.", ranks.name_of(rank),
           fmt::join(differences(parse_fingerprint(all[0]), parse_fingerprint(all[rank])), "; "));
  }
}

void start_worker_ranks(Ranks& ranks, const ResumePlan& resume) {
  std::vector<int32_t> folds = resume.folds_to_train;
  std::string recipe = resume.precedent ? recipe_json(*resume.precedent).dump() : "";
  ranks.broadcast_all(folds);
  ranks.broadcast_all(recipe);
}

void run_worker_rank(const TrainingJob& job, Backend& backend, Observer& observer) {
  Ranks& ranks = *backend.ranks();
  require_same_run(ranks, job, fingerprint_of(job));
  std::vector<int32_t> folds;
  std::string recipe;
  ranks.broadcast_all(folds);
  ranks.broadcast_all(recipe);
  if (folds.empty()) return;

  LearnerOptions options = job.learner_for(folds.front(), std::nullopt);
  if (!recipe.empty()) options.precedent = read_recipe({Json::parse(recipe, "the run's plan"), "the run's plan"});
  options.profiles = false;
  Learner learner(backend, job.model.of_fold(folds.front()), std::move(options));
  if (job.teacher) job.teacher->predict(job.data, folds, observer);
  if (job.data.cross_validates) backend.hold_memory_steady();
  learner.load();
  learner.follow([&](int32_t fold) { return job.model.of_fold(fold); });
}

}  // namespace tightfit
