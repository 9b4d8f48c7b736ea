#include "text/tokenizer_class.h"

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "text/component.h"
#include "text/tokenizer_source.h"
#include "text/vocabulary_files.h"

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

// BERT's pipeline, in RoBERTa's frame.
Json build_mpnet(const Sources& from) {
  Json processor = framing("RobertaProcessing", from.special.content("cls_token"), from.special.content("sep_token"));
  processor.set("add_prefix_space", false);
  Json components = build_bert(from);
  components.set("post_processor", std::move(processor));
  return components;
}

Json build_roberta(const Sources& from) {
  const bool prefix = from.config.flag("add_prefix_space", false);
  Json processor = framing("RobertaProcessing", from.special.content("cls_token"), from.special.content("sep_token"));
  processor.set("trim_offsets", from.config.flag("trim_offsets", true));
  processor.set("add_prefix_space", prefix);
  return Object{{"pre_tokenizer", Object{{"type", "ByteLevel"}, {"add_prefix_space", prefix}}},
                {"model", Object{{"type", "BPE"}}},
                {"post_processor", std::move(processor)}};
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

Json build_deberta(const Sources& from) {
  Json::Array normalizers{
      Object{{"type", "Replace"}, {"pattern", Object{{"Regex", R"(\s{2,}|[\n\r\t])"}}}, {"content", " "}},
      Object{{"type", "NFC"}}, Object{{"type", "Strip"}, {"strip_left", false}, {"strip_right", true}}};
  if (from.config.flag("do_lower_case", false)) normalizers.insert(normalizers.begin(), Object{{"type", "Lowercase"}});
  Json::Array pre_tokenizers;
  if (from.config.flag("split_by_punct", false))
    pre_tokenizers.emplace_back(Object{{"type", "Punctuation"}, {"behavior", "Isolated"}});
  pre_tokenizers.emplace_back(
      Object{{"type", "Metaspace"},
             {"replacement", "▁"},
             {"prepend_scheme", from.config.flag("add_prefix_space", true) ? "always" : "first"}});
  return Object{
      {"normalizer", Object{{"type", "Sequence"}, {"normalizers", normalizers}}},
      {"pre_tokenizer", Object{{"type", "Sequence"}, {"pretokenizers", pre_tokenizers}}},
      {"model", Object{{"type", "Unigram"}, {"unk_id", object_at(from.stored, "model").integer("unk_id", 1)}}},
      {"post_processor",
       framing("BertProcessing", from.special.content("cls_token"), from.special.content("sep_token"))}};
}

// Its whole vocabulary is sought as added tokens are, so the model sees only what is unknown.
Json build_esm(const Sources& from) {
  const Object pythons_spaces = {{"Regex", R"([\s\x1c-\x1f]+)"}};
  return Object{{"pre_tokenizer", Object{{"type", "Split"}, {"pattern", pythons_spaces}, {"behavior", "Removed"}}},
                {"model", Object{{"type", "WordPiece"}, {"unk_token", from.special.content("unk_token")}}}};
}

// The decoders' classes keep the file's post-processor.
Json build_gpt2(const Sources& from) {
  Json components = build_roberta(from);
  components.set("post_processor", from.stored.json()["post_processor"]);
  return components;
}

Json build_llama(const Sources& from) {
  const std::string_view scheme = prepend_scheme(from.config, from.config.flag("add_prefix_space", true));
  return Object{{"pre_tokenizer",
                 Object{{"type", "Metaspace"}, {"replacement", "▁"}, {"prepend_scheme", scheme}, {"split", false}}},
                {"model", Object{{"type", "BPE"}, {"byte_fallback", true}}},
                {"post_processor", from.stored.json()["post_processor"]}};
}

Json build_gemma(const Sources& from) {
  return Object{{"normalizer", Object{{"type", "Replace"}, {"pattern", Object{{"String", " "}}}, {"content", "▁"}}},
                {"model", Object{{"type", "BPE"},
                                 {"unk_token", from.special.content("unk_token")},
                                 {"fuse_unk", true},
                                 {"byte_fallback", true}}},
                {"post_processor", from.stored.json()["post_processor"]}};
}

Json build_qwen2(const Sources& from) {
  constexpr std::string_view kWords = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})"
                                      R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
  const Json::Array pre_tokenizers{Object{{"type", "Split"}, {"pattern", Object{{"Regex", kWords}}}},
                                   Object{{"type", "ByteLevel"},
                                          {"add_prefix_space", from.config.flag("add_prefix_space", false)},
                                          {"use_regex", false}}};
  return Object{{"normalizer", Object{{"type", "NFC"}}},
                {"pre_tokenizer", Object{{"type", "Sequence"}, {"pretokenizers", pre_tokenizers}}},
                {"model", Object{{"type", "BPE"}}},
                {"post_processor", from.stored.json()["post_processor"]}};
}

constexpr std::string_view kEndOfText = "<|endoftext|>";
constexpr DefaultTokens kBertTokens{"", "", "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"};
constexpr DefaultTokens kRobertaTokens{"<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>"};

struct TokenizerClass {
  std::string_view name;
  Json (*build)(const Sources&);
  std::string_view vocabulary_file;
  DefaultTokens default_tokens;
  bool token_types;
  bool plain_special_tokens = false;
};

// Any other class reads tokenizer.json as it is written.
constexpr auto kClasses = std::to_array<TokenizerClass>({
    {"BertTokenizer", build_bert, kWordPieceFile, kBertTokens, true},
    {"CamembertTokenizer", build_xlm_roberta, "", kRobertaTokens, false},
    {"DebertaV2Tokenizer", build_deberta, "", {"[CLS]", "[SEP]", "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"}, true},
    {"DistilBertTokenizer", build_bert, kWordPieceFile, kBertTokens, false},
    {"ElectraTokenizer", build_bert, kWordPieceFile, kBertTokens, true},
    {kEsmClass, build_esm, kWordPieceFile, {"", "<eos>", "<unk>", "", "<pad>", "<cls>", "<mask>"}, false},
    {"GemmaTokenizer", build_gemma, "", {"<bos>", "<eos>", "<unk>", "", "<pad>", "", "<mask>"}, false},
    {"GPT2Tokenizer", build_gpt2, kBpeVocabularyFile, {kEndOfText, kEndOfText, kEndOfText}, false},
    {"LlamaTokenizer", build_llama, "", {"<s>", "</s>", "<unk>"}, false},
    {"MPNetTokenizer", build_mpnet, kWordPieceFile, {"<s>", "</s>", "[UNK]", "</s>", "<pad>", "<s>", "<mask>"}, false},
    {"Qwen2Tokenizer", build_qwen2, kBpeVocabularyFile, {"", kEndOfText, kEndOfText, "", kEndOfText}, false, true},
    {"RobertaTokenizer", build_roberta, kBpeVocabularyFile, kRobertaTokens, false},
    {"XLMRobertaTokenizer", build_xlm_roberta, "", kRobertaTokens, false},
});

const TokenizerClass* find_class(std::string_view name) {
  const auto* found = std::ranges::find_if(kClasses, [&](const auto& known) { return is_class(name, known.name); });
  return found == kClasses.end() ? nullptr : found;
}

bool lists_token_types(const JsonFields& config) {
  return std::ranges::any_of(list_at(config, "model_input_names"), [](const Json& input) {
    const auto* name = input.get_if<std::string>();
    return name != nullptr && *name == "token_type_ids";
  });
}

// All but the components.
ResolvedPipeline resolve_tokens(const Path& folder, const JsonFields& config, const JsonFields& stored,
                                DefaultTokens defaults, std::vector<AddedToken> kept) {
  const std::string stored_pad = stored.has("padding") ? object_at(stored, "padding").text("pad_token", "") : "";
  if (defaults[kPadRole].empty()) defaults[kPadRole] = stored_pad;
  ResolvedPipeline resolved{.components = stored,
                            .special = SpecialTokens(folder, config, defaults),
                            .added_tokens = std::move(kept),
                            .match_special_tokens = !config.flag("split_special_tokens", false),
                            .token_types = lists_token_types(config)};
  add_configured_tokens(folder, config, stored, resolved.special, resolved.added_tokens);
  resolved.special.add_missing_to(resolved.added_tokens);
  return resolved;
}

}  // namespace

JsonFields load_optional(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? JsonFields::load(path) : JsonFields(Object{}, path.string());
}

bool is_class(std::string_view name, std::string_view wanted) {
  if (name.ends_with("Fast")) name.remove_suffix(4);
  return name == wanted;
}

std::string_view vocabulary_file_of_class(std::string_view name) {
  const TokenizerClass* found = find_class(name);
  return found == nullptr ? "" : found->vocabulary_file;
}

std::string_view prepend_scheme(const JsonFields& config, bool add_prefix_space) {
  if (!add_prefix_space) return "never";
  return config.flag("legacy", false) ? "always" : "first";
}

ResolvedPipeline resolve_as_written(const Path& folder, const JsonFields& stored, const DefaultTokens& defaults) {
  std::vector<AddedToken> kept;
  for (const JsonFields& token : objects_at(stored, "added_tokens")) kept.push_back(read_added_token(token));
  return resolve_tokens(folder, load_optional(folder / "tokenizer_config.json"), stored, defaults, std::move(kept));
}

ResolvedPipeline resolve_pipeline(const Path& folder, const JsonFields& stored) {
  const TokenizerClass* rebuilder = find_class(tokenizer_class_of(folder));
  if (rebuilder == nullptr) return resolve_as_written(folder, stored, {});

  const JsonFields config = load_optional(folder / "tokenizer_config.json");
  ResolvedPipeline resolved = resolve_tokens(folder, config, stored, rebuilder->default_tokens, {});
  resolved.components = JsonFields(rebuilder->build({stored, config, resolved.special}), stored.place());
  if (!config.has("model_input_names")) resolved.token_types = rebuilder->token_types;
  resolved.plain_special_tokens = rebuilder->plain_special_tokens;
  if (resolved.plain_special_tokens) resolved.special.clear_flags_in(resolved.added_tokens);

  const std::string wanted = object_at(resolved.components, "model").text("type", "");
  const std::string found = object_at(stored, "model").text("type", "");
  if (wanted != found) {
    refuse(
        "{}: holds a {:?} model, but the folder's configuration asks for {}, which needs {:?}.\n"
        "Set \"tokenizer_class\" to {:?} in {}.",
        stored.place(), found, rebuilder->name, wanted, kPlainClass, config.place());
  }
  return resolved;
}

}  // namespace tightfit::text
