#include "predict/ensemble.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "backends/xla/discovery/discovery.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/sizes.h"
#include "base/system.h"
#include "base/wording.h"
#include "data/tokens/text_encoder.h"
#include "devices/opened_device.h"
#include "metrics/blend.h"
#include "metrics/outputs.h"
#include "model_files/adapter.h"
#include "model_files/hub_names.h"
#include "run_folder/blend_record.h"
#include "run_folder/run_folder.h"
#include "run_folder/summary.h"

namespace tightfit {
namespace {

using Member = Ensemble::Member;
using Run = Ensemble::Run;

// --base-model is for the adapters alone, and stands for one model.
void check_base_model(const PredictorOptions& options, std::span<const BlendedRun> runs) {
  if (options.base_model.empty()) return;
  std::set<std::string> bases;
  for (const BlendedRun& run : runs) {
    for (const Path& folder : model_folders_in(run.folder)) {
      if (is_adapter_folder(folder)) bases.insert(Adapter(folder).base_model);
    }
  }
  if (bases.empty()) {
    refuse("--base-model: {} is a whole model, not an adapter.\nLeave it out.",
           model_folder_in(runs.front().folder).string());
  }
  if (bases.size() > 1) {
    refuse("--base-model: the adapters are for different models, {}.\nLeave it out, so that each takes its own.",
           quoted_list(std::vector(bases.begin(), bases.end())));
  }
}

Path base_for(const Path& folder, const PredictorOptions& options) {
  if (!is_adapter_folder(folder)) return {};
  return options.base_model.empty() ? hub_folder_of(Adapter(folder).base_model) : options.base_model;
}

void leave_out_the_worse(Run& run) {
  std::vector<FoldStatus> statuses(run.members.size());
  std::ranges::transform(run.members, statuses.begin(), [](const Member& one) { return one.model.record.status; });
  const std::vector<bool> worth = worth_blending(statuses);
  std::vector<Member> all = std::exchange(run.members, {});
  for (size_t i = 0; i < all.size(); ++i) {
    if (statuses[i].collapsed || !statuses[i].finished) {
      run.warnings.push_back(fmt::format(
          "{} {}, {}.\n{}", all[i].name, statuses[i].finished ? "has collapsed to a constant" : "is not finished",
          worth[i] ? "and is used all the same" : "so the average leaves it out",
          statuses[i].finished ? "Train it again with a lower --lr or a longer --warmup."
                               : "Run its train command again with --resume to continue it."));
    }
    if (worth[i]) run.members.push_back(std::move(all[i]));
  }
}

Run open_run(const PredictorOptions& options, std::span<const BlendedRun> all, size_t number) {
  const Path& folder = all[number].folder;
  const bool alone = all.size() == 1;
  Run run = {.name = alone && !options.model_name.empty() ? options.model_name : hub_name_of(folder),
             .folder = folder,
             .weight = all[number].weight};
  const bool folded = has_folds(folder);
  const std::string ending = alone && folded ? "" : fmt::format("_model{}", number);
  for (const Path& own : model_folders_in(folder)) {
    Member& member = run.members.emplace_back(TrainedModel(options, own, base_for(own, options)), run.name, ending);
    if (!folded) continue;
    const std::string fold = own.parent_path().filename();
    member.name = own.parent_path();
    member.ending += "_fold" + fold.substr(fold.find('-') + 1);
    member.fold = std::stoi(fold.substr(fold.find('-') + 1));
  }
  if (is_run_folder(folder) && is_present(RunFolder(folder).config())) {
    const JsonFields config = JsonFields::load(RunFolder(folder).config());

    // An older config has no count under --fold-column, but a gap in the folders shows.
    const int64_t folds = folded ? config.integer("folds", RunFolder(folder).fold_folders().back() + int64_t{1}) : 1;
    if (std::ssize(run.members) < folds) {
      run.warnings.push_back(
          fmt::format("{} has the models of only {} of its {} folds.\nRun its train command again with --resume to add "
                      "any that were never trained.",
                      run.name, run.members.size(), folds));
    }
  }
  leave_out_the_worse(run);
  return run;
}

bool is_collapsed(const Run& run) {
  return std::ranges::all_of(run.members, [](const Member& member) { return member.model.record.status.collapsed; });
}

// A blend stands for its runs.
std::vector<BlendedRun> runs_named(const PredictorOptions& options) {
  std::vector<BlendedRun> all;
  for (const std::string& folder : options.models) {
    const std::vector<BlendedRun> blended = blended_runs(folder);
    all.insert(all.end(), blended.begin(), blended.end());
    if (blended.empty()) all.push_back({folder});
  }
  return all;
}

std::vector<Run> open_runs(const PredictorOptions& options) {
  const std::vector<BlendedRun> named = runs_named(options);
  check_base_model(options, named);
  std::vector<Run> runs;
  runs.reserve(named.size());
  for (size_t number = 0; number < named.size(); ++number) runs.push_back(open_run(options, named, number));
  // A blend has given each run the weight that it deserves.
  if (options.embeds || runs.size() != options.models.size() || std::ranges::all_of(runs, is_collapsed)) return runs;
  std::vector<std::string> warnings;
  for (const Run& run : runs) {
    if (is_collapsed(run))
      warnings.push_back(fmt::format(
          "{} has collapsed to a constant, so the average leaves it out.\nTrain it again with a lower --lr or "
          "a longer --warmup.",
          run.name));
  }
  std::erase_if(runs, is_collapsed);
  runs.front().warnings.insert(runs.front().warnings.end(), warnings.begin(), warnings.end());
  return runs;
}

bool agree(const TrainedModel& one, const TrainedModel& other) {
  return one.task->width() == other.task->width() && one.record.labels.means_the_same_as(other.record.labels);
}

}  // namespace

Ensemble::Ensemble(const PredictorOptions& options)
    : named(options.models), runs(open_runs(options)), record(first().record) {
  for (const Member* member : members()) {
    const TrainedModel& model = member->model;
    check_length(model.encoding.max_length, model.folder.limits());
    if (task().tags_words() && (model.record.labels.tag_unit != record.labels.tag_unit ||
                                digest_of_tokenizer(model.tokenizer) != digest_of_tokenizer(first().tokenizer))) {
      refuse(
          "--model: {} and {} cut a text into different words or tokens, so their tags cannot be averaged.\nUse them "
          "one by one.",
          runs.front().members.front().name, member->name);
    }
    if (agree(first(), model)) continue;
    if (options.embeds) {
      refuse("--model: {} and {} give embeddings of different sizes.\nUse them one by one.",
             runs.front().members.front().name, member->name);
    }
    refuse(
        "--model: {} is {}, but {} is {}.\nAverage only models of the same labels, in the same order and with the same "
        "--label-transform.",
        runs.front().members.front().name, record.labels.description(), member->name,
        model.record.labels.description());
  }
}

std::vector<const Member*> Ensemble::members() const {
  std::vector<const Member*> all;
  for (const Run& run : runs) {
    for (const Member& member : run.members) all.push_back(&member);
  }
  return all;
}

bool Ensemble::has_collapsed() const { return std::ranges::all_of(runs, is_collapsed); }

std::string Ensemble::description() const {
  std::vector<std::string> parts;
  parts.reserve(runs.size());
  for (const Run& run : runs) {
    parts.push_back(run.members.size() == 1 ? run.members.front().name
                                            : fmt::format("{} folds of {}", run.members.size(), run.name));
  }
  return fmt::format("{}{}",
                     members().size() == 1      ? ""
                     : runs.front().weight == 1 ? "the mean of "
                                                : "a weighted mean of ",
                     fmt::join(parts, " and "));
}

std::optional<DecisionResult> Ensemble::decisions() const {
  return named.size() == 1 ? stored_decisions(named.front()) : std::nullopt;
}

std::vector<std::string> Ensemble::warnings() const {
  std::vector<std::string> all;
  for (const Run& run : runs) all.insert(all.end(), run.warnings.begin(), run.warnings.end());
  return all;
}

Outputs Ensemble::mean(Compute& compute, const std::function<Outputs(const Member&)>& logits_of) const {
  if (runs.size() == 1 && runs[0].members.size() == 1) return logits_of(runs[0].members[0]);
  Blend of_runs(task().activation(), task().width());
  for (const Run& run : runs) {
    // The cpu back end keeps its largest arena, which another model's plan does not count.
    if (runs.size() > 1 && !compute.backend->traits().compiles)
      compute.backend = OpenedDevice({}, {.threads = compute.threads}, {}, compute.backend->ranks()).backend;
    Blend of_folds(task().activation(), task().width());
    for (const Member& member : run.members) {
      of_folds.add(logits_of(member));
      release_free_memory();
    }
    of_runs.add(of_folds.take(), run.weight);
  }
  return of_runs.take();
}

size_t Ensemble::mean_bytes(size_t rows) const {
  const size_t logits = rows * task().outputs_held_per_row();
  // A tagger's logits are on disk, and each model has the start of each row there.
  if (task().tags_words()) return kGrowthFactor * (members().size() + 4) * rows * sizeof(size_t);
  return (runs.size() == 1 ? 1 : 2) * Blend::bytes(logits) + logits * sizeof(float);
}

}  // namespace tightfit
