#include "train/resume/run_fingerprint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/digest.h"
#include "base/wording.h"
#include "data/tokens/dataset.h"
#include "data/tokens/table_digest.h"
#include "graph/model.h"
#include "learner/learner_options.h"
#include "learner/learner_plan.h"
#include "model_files/model_digest.h"
#include "model_files/model_folder.h"
#include "model_files/output_start.h"
#include "model_files/weight_source.h"
#include "run_folder/content_keys.h"
#include "run_folder/run_folder.h"

namespace tightfit {
namespace {

std::string digest_of(const TrainingJob& job, int32_t fold, const std::string& key) {
  const ModelFolder folder = job.model.of_fold(fold);
  const LearnerOptions& options = job.learner;
  const Model model = model_of(*folder.architecture, options, false);
  if (options.start == WeightInit::random) return model_digest(folder, model, nullptr);
  const auto source_with = [&](OutputStart outputs) {
    return WeightSource(folder, model, options.start, options.seed, std::move(outputs));
  };
  if (!job.rules.are_first()) {
    const WeightSource source = source_with(job.output_start(fold));
    require_own_base(folder, model, source);
    return model_digest(folder, model, &source);
  }
  // A run of format 1 either took the stored output layer as it was, or none of it.
  const WeightSource with_output = source_with({});
  std::string digest = sampled_model_digest(folder, model, &with_output);
  if (job.rules.contents[key].dump() == Json(digest).dump() || options.mask_rate) return digest;
  const WeightSource without = source_with(OutputStart(options.outputs));
  return sampled_model_digest(folder, model, &without);
}

Json::Object digests_of_sources(const TrainingJob& job) {
  const bool by_fold = has_folds(job.settings.model.path);
  Json::Object digests;
  for (int32_t fold = 0; fold < (by_fold ? job.data.folds.count : 1); ++fold) {
    if (by_fold && !job.model.has_fold(fold)) continue;
    const std::string key = by_fold ? fmt::format("model.{}", fold) : "model";
    digests.emplace_back(key, digest_of(job, fold, key));
  }
  return digests;
}

void add_table(const std::string& name, const Dataset* table, const RunRules& rules, Json::Object& contents) {
  contents.emplace_back(name + ".rows", table != nullptr ? Json(table->tokens.rows()) : Json());
  if (table == nullptr) return;
  contents.insert(contents.end(), {{name + ".texts", digest_of_texts(*table)},
                                   {name + ".labels", digest_of_labels(*table, rules.are_first())},
                                   {name + ".ids", digest_of_ids(*table)}});
}

std::string spelled(const Json& value) { return value.is_null() ? "not given" : printable(value.dump()); }

// A run of a version that lacked one of these options went without it. Other options that it lacked are not compared.
Json::Object with_later_options(Json::Object earlier, const Json::Object& now) {
  constexpr auto kLater = std::to_array<std::string_view>({"quantize", "lora_dropout", "lora_targets", "lora_b_ratio",
                                                           "label_words", "chat", "ema", "split_seed", "teacher_weight",
                                                           "temperature", "augment", "swap_classes"});
  for (const auto& [key, value] : now) {
    if (std::ranges::count(kLater, key) > 0 && std::ranges::count(earlier, key, &Json::Object::value_type::first) == 0)
      earlier.emplace_back(key, value.get_if<bool>() != nullptr ? Json(false) : Json());
  }
  return earlier;
}

}  // namespace

std::string RunFingerprint::digest() const {
  Digest whole;
  whole.add(Json(Json::Array{options, contents}).dump());
  return whole.hex();
}

RunFingerprint fingerprint_of(const TrainingJob& job) {
  const TrainingData& data = job.data;
  Json::Object contents = digests_of_sources(job);
  add_table("train", &data.train, job.rules, contents);
  add_table("valid", data.valid_table ? &*data.valid_table : nullptr, job.rules, contents);
  add_table("test", data.test ? &*data.test : nullptr, job.rules, contents);
  Digest folds;
  folds.add<int32_t>(data.folds.of_row);
  contents.emplace_back("folds", folds.hex());
  if (job.teacher) contents.emplace_back("teacher", job.teacher->digest());
  return {job.config.fixed, std::move(contents)};
}

std::vector<std::string> differences(const RunFingerprint& earlier, const RunFingerprint& now) {
  std::vector<std::string> found;
  const Json options = now.options;
  // A changed option may change what is read, and is then the better explanation.
  bool changes_reading = false;
  for (const auto& [key, value] : with_later_options(earlier.options, now.options)) {
    if (value.dump() == options[key].dump()) continue;
    // The defaults of these follow from the rows, so there it may be the other way round.
    changes_reading |= key != "epochs" && key != "head_lr" && key != "keep";
    std::string flag = key;
    std::ranges::replace(flag, '_', '-');
    found.push_back(fmt::format("--{} was {}, and is {}", printable(flag), spelled(value), spelled(options[key])));
  }
  if (changes_reading) return found;
  const Json contents = now.contents;
  const auto rows = [](const Json& count) { return count.is_null() ? "not given" : count.dump() + " rows long"; };
  for (const auto& [what, digest] : earlier.contents) {
    if (digest.dump() == contents[what].dump()) continue;
    if (what.ends_with(".rows")) {
      found.push_back(
          fmt::format("{} was {}, and is {}", printable(content_in_words(what)), rows(digest), rows(contents[what])));
      break;
    }
    found.push_back(printable(content_in_words(what)) + " have changed");
  }
  return found;
}

}  // namespace tightfit
