#include "train/resume/run_record.h"

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "base/error.h"
#include "base/wording.h"
#include "data/tokens/table_digest.h"
#include "io/state_file.h"
#include "learner/learner_plan.h"
#include "model_files/model_digest.h"
#include "plan/recipe_record.h"
#include "run_folder/run_folder.h"
#include "train/job/source_folds.h"

namespace tightfit {
namespace {

// Any other option has to stay as it was.
constexpr auto kFreeOptions = std::to_array<std::string_view>(
    {// Files, which are compared by what they hold.
     "model", "revision", "base_model", "tokenizer", "train", "valid", "test", "labels", "mask", "valid_labels",
     "valid_mask", "test_labels", "test_mask", "delimiter", "encoding", "quotes", "decimal", "skip_lines", "sheet",
     // Where and how it computes.
     "device", "memory", "device_memory", "precision", "threads", "layout", "spill_dir", "dump_stablehlo",
     "rank_timeout",
     // Which part it does now, and what it writes.
     "fold", "save_every", "checkpoint_dir", "no_checkpoint", "resume", "resume_from", "max_time", "out", "export",
     "export_dtype", "sample_submission", "submit", "keep_columns", "by", "escape_formulas", "overwrite", "quiet",
     "profile"});

std::string digest_of(const TrainingJob& job, int32_t fold, const std::string& key) {
  const ModelFolder folder = job.source_of(fold);
  const LearnerOptions& options = job.learner;
  const Model model = model_of(*folder.architecture, options, false);
  if (options.start == Start::random) return model_digest(folder, model, nullptr);
  const auto source_with = [&](OutputStart outputs) {
    return WeightSource(folder, model, options.start, options.seed, std::move(outputs));
  };
  if (!job.rules.are_first()) {
    const WeightSource source = source_with(job.output_start(fold));
    require_own_base(folder, model, source);
    return model_digest(folder, model, &source);
  }
  // Such a run either took the stored output layer as it was, or none of it.
  const WeightSource with_output = source_with({});
  std::string digest = sampled_model_digest(folder, model, &with_output);
  if (job.rules.contents[key].dump() == Json(digest).dump() || options.mask_rate) return digest;
  const WeightSource without = source_with(OutputStart(options.outputs));
  return sampled_model_digest(folder, model, &without);
}

Json::Object digests_of_sources(const TrainingJob& job) {
  const bool by_fold = has_folds(job.options.model);
  Json::Object digests;
  for (int32_t fold = 0; fold < (by_fold ? job.data.folds.count : 1); ++fold) {
    if (by_fold && !has_source_fold(job, fold)) continue;
    const std::string key =
        fmt::format("the weights or config of {}--model", by_fold ? fmt::format("fold {} of ", fold) : "");
    digests.emplace_back(key, digest_of(job, fold, key));
  }
  return digests;
}

void add_table(const std::string& flag, const Dataset* table, const RunRules& rules, Json::Object& contents) {
  contents.emplace_back(flag, table != nullptr ? Json(table->tokens.rows()) : Json());
  if (table == nullptr) return;
  contents.insert(contents.end(), {{texts_key(flag), digest_of_texts(*table)},
                                   {labels_key(flag), digest_of_labels(*table, rules.are_first())},
                                   {ids_key(flag), digest_of_ids(*table)}});
}

std::string spelled(const Json& value) { return value.is_null() ? "not given" : printable(value.dump()); }

}  // namespace

RunRecord record_of(const TrainingJob& job, const Json::Object& options) {
  RunRecord record{.options = options,
                   .planned_for = job.options.resources.device + " " + job.options.resources.precision,
                   .rules = job.rules.number,
                   .job = &job};
  std::erase_if(record.options, [](const auto& option) { return std::ranges::count(kFreeOptions, option.first) > 0; });
  const TrainingData& data = job.data;
  record.contents = digests_of_sources(job);
  add_table("--train", &data.train, job.rules, record.contents);
  add_table("--valid", data.valid_table ? &*data.valid_table : nullptr, job.rules, record.contents);
  add_table("--test", data.test ? &*data.test : nullptr, job.rules, record.contents);
  Digest folds;
  folds.add<int32_t>(data.folds.of_row);
  record.contents.emplace_back("the held-out rows", folds.hex());
  Digest whole;
  whole.add(Json(Json::Array{record.options, record.contents}).dump());
  record.id = whole.hex();
  return record;
}

RunRules rules_of(const RunRecord* earlier) {
  if (earlier == nullptr || earlier->rules != kFirstRules) return {};
  return {kFirstRules, earlier->options, earlier->contents};
}

std::vector<std::string> differences(const RunRecord& earlier, const RunRecord& now) {
  std::vector<std::string> found;
  // An option that the earlier version lacked is not compared.
  const Json options = now.options;
  for (const auto& [key, value] : earlier.options) {
    if (value.dump() == options[key].dump()) continue;
    std::string flag = key;
    std::ranges::replace(flag, '_', '-');
    found.push_back(fmt::format("--{} was {}, and is {}", printable(flag), spelled(value), spelled(options[key])));
  }
  // A changed option changes what is read, and is then the better explanation.
  if (!found.empty()) return found;
  const Json contents = now.contents;
  const auto rows = [](const Json& count) { return count.is_null() ? "not given" : count.dump() + " rows long"; };
  for (const auto& [what, digest] : earlier.contents) {
    if (digest.dump() == contents[what].dump()) continue;
    if (what.starts_with("--")) {
      found.push_back(fmt::format("{} was {}, and is {}", printable(what), rows(digest), rows(contents[what])));
      break;
    }
    found.push_back(printable(what) + " have changed");
  }
  return found;
}

void write_record(const Path& file, const RunRecord& record) {
  create_parent_folders(file);
  const TrainingJob& job = *record.job;
  StateWriter writer(file, Json::Object{{"id", record.id},
                                        {"rules", record.rules},
                                        {"rows", job.seen.entries_to_write(job.data.train)},
                                        {"options", record.options},
                                        {"contents", record.contents},
                                        {"checkpoint_folder", record.checkpoint_folder.string()},
                                        {"planned_for", record.planned_for},
                                        {"recipe", recipe_json(record.recipe)}});
  job.seen.write(job.data.train, job.data.folds, writer);
  writer.commit();
}

std::optional<RunRecord> read_record(const Path& file) try {
  if (!is_present(file)) return std::nullopt;
  const StateReader reader(file);
  const JsonFields& header = reader.header();
  return RunRecord{header.text("id", ""),
                   *header.object("options").json().get_if<Json::Object>(),
                   *header.object("contents").json().get_if<Json::Object>(),
                   header.text("checkpoint_folder", ""),
                   header.text("planned_for", ""),
                   read_recipe(header.object("recipe")),
                   header.integer("rules", kFirstRules)};
} catch (const DamagedFile& damage) {
  refuse("{}\nCopy the run's folder again, or pass --overwrite alone to start anew.", damage.what());
}

}  // namespace tightfit
