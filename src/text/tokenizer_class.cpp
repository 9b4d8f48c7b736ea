#include "text/tokenizer_class.h"

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "text/component.h"
#include "text/special_tokens.h"

namespace tightfit::text {
namespace {

using Object = Json::Object;

// What a class builds from.
struct Sources {
  const JsonFields& stored;
  const JsonFields& config;
  const SpecialTokens& special;
};

Object framing(std::string_view type, const std::string& cls, const std::string& sep) {
  return {{"type", type}, {"cls", cls}, {"sep", sep}};
}

Json build_bert(const Sources& from) {
  const bool lowercase = from.config.flag("do_lower_case", true);
  return Object{{"normalizer", Object{{"type", "BertNormalizer"},
                                      {"handle_chinese_chars", from.config.flag("tokenize_chinese_chars", true)},
                                      {"strip_accents", from.config.flag("strip_accents", lowercase)},
                                      {"lowercase", lowercase}}},
                {"pre_tokenizer", Object{{"type", "BertPreTokenizer"}}},
                {"model", Object{{"type", "WordPiece"}, {"unk_token", from.special.content("unk_token")}}},
                {"post_processor",
                 framing("BertProcessing", from.special.content("cls_token"), from.special.content("sep_token"))}};
}

Json build_roberta(const Sources& from) {
  return Object{{"pre_tokenizer",
                 Object{{"type", "ByteLevel"}, {"add_prefix_space", from.config.flag("add_prefix_space", false)}}},
                {"model", Object{{"type", "BPE"}}},
                {"post_processor",
                 framing("RobertaProcessing", from.special.content("cls_token"), from.special.content("sep_token"))}};
}

Json build_xlm_roberta(const Sources& from) {
  // Of the file's normalizers, only the character map survives.
  const std::vector<JsonFields> steps = steps_at(from.stored, "normalizer", "normalizers");
  const auto charsmap =
      std::ranges::find(steps, "Precompiled", [](const JsonFields& step) { return step.text("type", ""); });
  const Json::Array pre_tokenizers{Object{{"type", "WhitespaceSplit"}},
                                   Object{{"type", "Metaspace"},
                                          {"replacement", "▁"},
                                          {"add_prefix_space", from.config.flag("add_prefix_space", true)}}};
  return Object{{"normalizer", charsmap == steps.end() ? Json() : charsmap->json()},
                {"pre_tokenizer", Object{{"type", "Sequence"}, {"pretokenizers", pre_tokenizers}}},
                {"model", Object{{"type", "Unigram"}, {"unk_id", 3}}},
                {"post_processor",
                 framing("RobertaProcessing", from.special.content("bos_token"), from.special.content("eos_token"))}};
}

constexpr DefaultTokens kBertTokens{"", "", "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"};
constexpr DefaultTokens kRobertaTokens{"<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>"};

struct TokenizerClass {
  std::string_view name;
  Json (*build)(const Sources&);
  DefaultTokens default_tokens;
  bool token_types;
};

// Any other class reads tokenizer.json as it is written.
constexpr auto kClasses = std::to_array<TokenizerClass>({
    {"BertTokenizer", build_bert, kBertTokens, true},
    {"DistilBertTokenizer", build_bert, kBertTokens, false},
    {"ElectraTokenizer", build_bert, kBertTokens, true},
    {"RobertaTokenizer", build_roberta, kRobertaTokens, false},
    {"XLMRobertaTokenizer", build_xlm_roberta, kRobertaTokens, false},
});

// For a folder whose files name no class.
std::string_view class_of_model_type(std::string_view type) {
  if (type == "bert" || type == "distilbert" || type == "electra") return "BertTokenizer";
  if (type == "roberta") return "RobertaTokenizer";
  if (type == "xlm-roberta") return "XLMRobertaTokenizer";
  return "PreTrainedTokenizerFast";
}

const TokenizerClass* find_class(std::string_view name) {
  if (name.ends_with("Fast")) name.remove_suffix(4);
  const auto* found = std::ranges::find(kClasses, name, &TokenizerClass::name);
  return found == kClasses.end() ? nullptr : found;
}

bool lists_token_types(const JsonFields& config) {
  return std::ranges::any_of(list_at(config, "model_input_names"), [](const Json& input) {
    const auto* name = input.get_if<std::string>();
    return name != nullptr && *name == "token_type_ids";
  });
}

}  // namespace

JsonFields load_optional(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? JsonFields::load(path) : JsonFields(Object{}, path.string());
}

std::string tokenizer_class_of(const Path& folder) {
  std::string name = load_optional(folder / "tokenizer_config.json").text("tokenizer_class", "");
  if (!name.empty()) return name;
  const JsonFields model = load_optional(folder / "config.json");
  name = model.text("tokenizer_class", "");
  return name.empty() ? std::string(class_of_model_type(model.text("model_type", ""))) : name;
}

ResolvedPipeline resolve_pipeline(const Path& folder, const JsonFields& stored) {
  const JsonFields config = load_optional(folder / "tokenizer_config.json");
  const TokenizerClass* rebuilder = find_class(tokenizer_class_of(folder));
  const SpecialTokens special(folder, config, rebuilder != nullptr ? rebuilder->default_tokens : DefaultTokens{});

  ResolvedPipeline resolved{.components = stored, .match_special_tokens = !config.flag("split_special_tokens", false)};
  if (rebuilder == nullptr) {
    for (const JsonFields& token : objects_at(stored, "added_tokens"))
      resolved.added_tokens.push_back(read_added_token(token));
  } else {
    resolved.components = JsonFields(rebuilder->build({stored, config, special}), stored.place());
    resolved.token_types = rebuilder->token_types;
    const std::string wanted = object_at(resolved.components, "model").text("type", "");
    const std::string found = object_at(stored, "model").text("type", "");
    if (wanted != found) {
      refuse(
          "{}: holds a {:?} model, but the folder's configuration asks for {}, which needs {:?}.\n"
          "Set \"tokenizer_class\" to \"PreTrainedTokenizerFast\" in {}.",
          stored.place(), found, rebuilder->name, wanted, config.place());
    }
  }
  if (config.has("model_input_names")) resolved.token_types = lists_token_types(config);
  add_configured_tokens(folder, config, stored, resolved.added_tokens);
  special.add_missing_to(resolved.added_tokens);
  return resolved;
}

}  // namespace tightfit::text
