#include "model_files/model_folder.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "data/tokens/special_ids.h"
#include "io/other_formats.h"
#include "model_files/sentence_modules.h"
#include "models/head_export.h"
#include "run_folder/run_folder.h"

namespace tightfit {
namespace {

JsonFields read_config(const Path& folder) {
  std::error_code ignored;
  if (!is_directory(folder, ignored)) refuse("{}: there is no such model folder.\nCheck the path.", folder.string());
  if (!exists(folder / "config.json", ignored)) {
    refuse_other_formats(folder);
    refuse("{}: has no config.json.\nName a folder that Transformers' save_pretrained wrote.", folder.string());
  }
  return text_model_of(JsonFields::load(folder / "config.json"));
}

Path base_of(const Adapter& adapter, const Path& given) {
  if (!given.empty()) return model_folder_in(given);
  if (std::ranges::any_of(kWeightFileNames, [&](auto name) { return is_present(adapter.path / name); }))
    return adapter.path;
  if (adapter.base_model.empty() || !is_present(Path(adapter.base_model) / "config.json")) {
    refuse("{}: is an adapter for the model {}, which is not a folder here.\nPass that model as --base-model.",
           adapter.path.string(), in_quotes(adapter.base_model));
  }
  return adapter.base_model;
}

// The base's config describes the backbone, and the adapter's own describes only the head.
JsonFields with_own_head(const JsonFields& base, const JsonFields& own) {
  const auto family = [](const JsonFields& config) { return ModelType(config).family; };
  if (family(base) != family(own)) {
    refuse("{}: is of the family {}, and the adapter is for {}.\nPass its own base as --base-model.", base.place(),
           in_quotes(family(base)), in_quotes(family(own)));
  }
  Json edited = base.json();
  for (const char* key : {"model_type", "auto_map", kHeadKey, "id2label", "label2id", "num_labels", "problem_type",
                          "pad_token_id", "tightfit"}) {
    edited.erase(key);
    if (own.has(key)) edited.set(key, own.json()[key]);
  }
  // PEFT has no task type for multiple choice.
  if (has_class_for(own.json(), "MultipleChoice")) edited.set("architectures", own.json()["architectures"]);
  return {edited, base.place()};
}

// An adapter holds the whole embedding table if tokens were added or dropped, and its base's config does not say so.
JsonFields with_own_vocabulary(const JsonFields& base, const Adapter& adapter) {
  const std::unique_ptr<Architecture> architecture = read_architecture(base);
  for (const std::string& name : architecture->stored_names(architecture->word_table_name())) {
    const StoredTensor* table = adapter.find(name);
    // PEFT unties a language model's head when it saves one, so "lm_head" cannot stand for the embedding table.
    if (table == nullptr || table->shape.size() != 2 || name.starts_with("lm_head.")) continue;
    if (table->shape[0] == architecture->vocabulary_size()) break;
    Json edited = base.json();
    edited.set("vocab_size", table->shape[0]);
    return {edited, base.place()};
  }
  return base;
}

// PEFT's own adapters tell the number of labels only by their head's shape.
JsonFields classifier_config(const Adapter& adapter, const Path& base) {
  const JsonFields config = with_own_vocabulary(read_config(base), adapter);
  if (is_present(adapter.path / kClassifierConfig))
    return with_own_head(config, JsonFields::load(adapter.path / kClassifierConfig));
  Json edited = config.json();
  const auto* labels = edited["id2label"].get_if<Json::Object>();
  for (const char* name : {"score.weight", "classifier.weight", "classifier.out_proj.weight"}) {
    const StoredTensor* head = adapter.find(name);
    if (head == nullptr || head->shape.empty() || (labels != nullptr && std::ssize(*labels) == head->shape[0]))
      continue;
    for (const char* key : {"id2label", "label2id", "problem_type"}) edited.erase(key);
    edited.set("num_labels", head->shape[0]);
    break;
  }
  return {edited, config.place()};
}

}  // namespace

ModelFolder::ModelFolder(const Path& folder, const Path& base)
    : adapter(is_adapter_folder(folder) ? std::optional(Adapter(folder)) : std::nullopt),
      path(transformer_folder_in(adapter ? base_of(*adapter, base) : folder)),
      named(folder),
      config(adapter ? classifier_config(*adapter, path) : read_config(path)),
      architecture(read_architecture(config)),
      stored_vocabulary_size(architecture->vocabulary_size()),
      quantizes(adapter && config.object("tightfit").has("quantize")) {
  if (!adapter && !base.empty())
    refuse("--base-model: {} is a whole model, not an adapter.\nLeave it out.", folder.string());
}

void ModelFolder::add_tokens(std::vector<NewToken> tokens) {
  if (tokens.empty()) return;
  Json edited = config.json();
  edited.set("vocab_size",
             std::max<int64_t>(stored_vocabulary_size, std::ranges::max(tokens, {}, &NewToken::id).id + 1));
  config = {edited, config.place()};
  architecture = read_architecture(config);
  new_tokens = std::move(tokens);
}

void ModelFolder::quantize() {
  if (!adapter && config.object("tightfit").flag("merged_into_four_bits", false)) {
    refuse(
        "--quantize: {} has adapters merged into weights that were in 4 bits, and rounding it again would undo much of "
        "its training.\n"
        "Name the run's adapter folder, which stays in 4 bits, or leave --quantize out.",
        named.string());
  }
  quantizes = true;
}

std::vector<int64_t> ModelFolder::end_tokens() const {
  std::vector<int32_t> ids = ids_at(config.json(), "eos_token_id");
  std::erase_if(ids, [&](int32_t id) { return id >= architecture->vocabulary_size(); });
  return {ids.begin(), ids.end()};
}

ModelLimits ModelFolder::limits() const {
  const std::vector<int64_t> ends = end_tokens();
  return {architecture->length_limit(), architecture->vocabulary_size(),
          static_cast<int32_t>(ends.empty() ? 0 : ends[0])};
}

Path ModelFolder::tokenizer() const { return adapter && tokenizer_file_of(adapter->path) ? adapter->path : path; }

}  // namespace tightfit
