#include "blend/merge_models.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "blend/blend_folder.h"
#include "io/sharded_writer.h"
#include "io/state_file.h"
#include "io/weight_files.h"
#include "model_files/adapter.h"
#include "predict/ensemble.h"
#include "run_folder/blend_record.h"
#include "run_folder/content_keys.h"
#include "run_folder/run_files.h"
#include "run_folder/summary.h"
#include "train/tables/seen_rows.h"

namespace tightfit {
namespace {

constexpr int64_t kMergedAtOnce = int64_t{1} << 18U;

struct Part {
  const Ensemble::Member* member;
  double share;
  std::unique_ptr<WeightFiles> weights;
};

// Says where a model's training began. Weights can be averaged only among models that began at the same point.
struct Start {
  explicit Start(const Ensemble::Member& member) {
    const StateReader record(RunFolder(run_holding(member.model.folder.named).value()).record());
    const JsonFields options = record.header().object("options");
    const JsonFields contents(contents_in(record.header()), record.header().place());
    const std::string fold = member.model.folder.named.parent_path().filename();
    model = contents.text("model", contents.text("model." + fold.substr(fold.find('-') + 1), ""));
    is_random = options.flag("random_init", false);
    seed = options.integer("seed", 0);
    if (!is_random) seed = options.integer("split_seed", seed);
  }

  std::string model;
  bool is_random;
  int64_t seed;  // of the weights that were new
};

void require_whole_models(const std::string& name) {
  const std::optional<Path> run = run_holding(name);
  if (!run || !is_present(RunFolder(*run).record()))
    refuse(
        "{}: is not the folder of a trained run, so nothing says where its training began.\nName the --out of tightfit "
        "train, with its records/ folder.",
        name);
  if (std::ranges::any_of(model_folders_in(name), is_adapter_folder))
    refuse("{}: has saved only adapters, and a merge averages whole models.\nTrain it again with --export model.",
           name);
  if (JsonFields::load(RunFolder(*run).config()).has("mask_rate"))
    refuse("{}: is a masked language model, and only fine-tuned models can be merged.\nFine-tune it first.", name);
}

void require_alike(const Part& first, const Part& other) {
  const auto require = [&](bool holds, std::string_view difference, std::string_view remedy) {
    if (!holds)
      refuse("--merge: {} and {} {}.\n{}, or blend their predictions without --merge.", first.member->name,
             other.member->name, difference, remedy);
  };
  const Start one(*first.member);
  const Start two(*other.member);
  require(one.model == two.model && one.is_random == two.is_random, "started from different models",
          "Train both from the same --model");
  require(one.seed == two.seed, "started with different random weights",
          one.is_random ? "Train both with the same --seed"
                        : "Train both with the same --split-seed, which draws the new head");
  const TrainedModel& a = first.member->model;
  const TrainedModel& b = other.member->model;
  require(a.record.rows_digest == b.record.rows_digest, "were trained on different rows",
          "Train both on the same table");
  require(a.reads_like(b) && a.record.swap_classes == b.record.swap_classes, "read a row differently",
          "Train both with the same columns, tokenizer and --max-length");
  const std::vector<std::string> names = first.weights->names();
  const auto is_alike = [&](const std::string& name) {
    return first.weights->find(name)->shape == other.weights->find(name)->shape;
  };
  const Classifier own = a.folder.architecture->classifier();
  require(names == other.weights->names() && std::ranges::all_of(names, is_alike) &&
              own.pooling == b.folder.architecture->classifier().pooling,
          "have different heads", "Train both with the same --head and --pooling");
}

// Returns the type that it wrote, which is f32 unless all the models have another.
DType write_mean(const Path& folder, std::span<const Part> parts, Observer& observer) {
  const std::vector<std::string> names = parts.front().weights->names();
  std::vector<TensorHeading> headings;
  headings.reserve(names.size());
  DType dtype = parts.front().weights->find(names.front())->dtype;
  for (const std::string& name : names) headings.push_back({name, parts.front().weights->find(name)->shape});
  for (const Part& part : parts) dtype = part.weights->find(names.front())->dtype == dtype ? dtype : DType::f32;

  ShardedWriter writer(folder, headings, dtype);
  std::vector<float> block;
  std::vector<double> sums;
  for (size_t number = 0; number < headings.size(); ++number) {
    const int64_t elements = headings[number].elements();
    for (int64_t first = 0; first < elements; first += kMergedAtOnce) {
      block.resize(std::min(kMergedAtOnce, elements - first));
      sums.assign(block.size(), 0);
      for (const Part& part : parts) {
        part.weights->read(*part.weights->find(names[number]), first, block);
        for (size_t i = 0; i < block.size(); ++i) sums[i] += part.share * block[i];
      }
      std::ranges::transform(sums, block.begin(), [](double sum) { return static_cast<float>(sum); });
      writer.append(block);
    }
    observer.progress({"merging", "tensor", static_cast<int64_t>(number + 1), std::ssize(headings)});
  }
  writer.commit();
  return dtype;
}

void write_model(const Path& folder, std::span<const Part> parts, Observer& observer) {
  const Path& source = parts.front().member->model.folder.named;
  const DType dtype = write_mean(folder, parts, observer);
  for (const Path& file : export_files_in(source)) {
    if (!file.filename().native().starts_with("model")) copy_whole(file, folder / file.filename());
  }
  Json config = Json::load(folder / "config.json");
  if (dtype == DType::f32) config.set("dtype", "float32");
  write_file(folder / "config.json", config.dump(2) + '\n');
  if (!is_present(folder / "README.md")) return;
  // The rest of the card has one model's steps and scores.
  const std::string card = read_file(folder / "README.md");
  write_file(folder / "README.md",
             fmt::format("{}## Training\n\nIts weights are the mean of those of {} fine-tuned models.\n",
                         card.substr(0, card.rfind("## Training")), parts.size()));
}

}  // namespace

BlendResult merge_models(const BlendOptions& options, Observer& observer) {
  for (const auto& [flag, is_given] : {std::pair("--metric", !options.metric.empty()),
                                       {"--equal-weights", options.equal_weights},
                                       {"--sample-submission", !options.sample_submission.empty()},
                                       {"--submit", !options.submit.empty()}}) {
    if (is_given)
      refuse(
          "{}: does not go with --merge, which makes a model and predicts nothing.\nLeave it out, and give the merged "
          "model to predict or evaluate.",
          flag);
  }
  std::ranges::for_each(options.runs, require_whole_models);
  BlendFolder out(options);
  const Ensemble models({.models = options.runs});
  for (const std::string& warning : models.warnings()) observer.warning(warning);

  BlendResult result = {.out = options.out};
  std::vector<Part> parts;
  std::vector<BlendedRun> runs;
  std::vector<SeenRows> seen;
  const double share = 1 / static_cast<double>(models.runs.size());
  for (const Ensemble::Run& run : models.runs) {
    runs.push_back({run.folder, share});
    result.runs.push_back({run.name, share});
    seen.emplace_back(run.folder, run.members.front().model.folder.config, false);
    // Runs of one metric and one table have thresholds that are much alike.
    if (!result.decisions) result.decisions = stored_decisions(run.folder);
    for (const Ensemble::Member& member : run.members) {
      parts.push_back({&member, share / static_cast<double>(run.members.size()),
                       std::make_unique<WeightFiles>(member.model.folder.named)});
      require_alike(parts.front(), parts.back());
    }
  }
  if (parts.size() < 2)
    refuse("--merge: {} has only one model.\nName a run with folds, or several runs.", options.runs.front());
  observer.fact("model", models.description());

  const Json config = Json::load(RunFolder(run_holding(options.runs.front()).value()).config());
  out.begin({{std::string(kMergeKey), blend_json(options.out, runs)},
             {"task", config["task"]},
             {"metric", config["metric"]},
             {"submit", config["submit"]}});
  if (std::ranges::all_of(seen, &SeenRows::lists_its_rows))
    SeenRows::write_union(out.claim(out.files().merged_rows()), seen);
  save_folder(out.files().model({}), [&](const Path& folder) { write_model(folder, parts, observer); });
  observer.fact("saved", out.files().model({}).string());
  out.finish(result);
  return result;
}

}  // namespace tightfit
