#include "text/portable_config.h"

#include <algorithm>
#include <array>
#include <utility>

#include "text/file_search.h"
#include "text/tokenizer_class.h"

namespace tightfit::text {
namespace {

// Version 4 takes "extra_special_tokens" only as an object, and has another name for the list.
void rename_extra_tokens(Json& config) {
  const auto* extra = config["extra_special_tokens"].get_if<Json::Array>();
  if (extra == nullptr) return;
  const auto* older = config["additional_special_tokens"].get_if<Json::Array>();
  Json::Array all = older == nullptr ? Json::Array{} : *older;
  for (const Json& token : *extra) {
    if (std::ranges::count(all, token.dump(), [](const Json& other) { return other.dump(); }) == 0)
      all.push_back(token);
  }
  config.erase("extra_special_tokens");
  config.set("additional_special_tokens", std::move(all));
}

bool needs_plain_class(const Json& config) {
  const auto* name = config["tokenizer_class"].get_if<std::string>();
  if (name == nullptr) return false;
  // Version 4's Llama class adds a start token by default, and may ask for a tokenizer.model. Version 5, which writes
  // "backend", has saved all that its own class does in tokenizer.json.
  return *name == kPlainClass || *name == "TokenizersBackend" ||
         (is_class(*name, "LlamaTokenizer") && !config["backend"].is_null());
}

// Whether the file's whole pre-tokenizer is one that has "add_prefix_space" and sets it.
bool adds_prefix_space(const Path& file) {
  constexpr size_t kLongestPreTokenizer = 512;
  std::string settings = text_after(file, R"("pre_tokenizer":)", kLongestPreTokenizer).value_or("");
  std::erase_if(settings, [](char character) { return character == ' ' || character == '\n' || character == '\r'; });
  return settings.starts_with('{') &&
         settings.substr(0, settings.find_first_of("{}", 1)).find(R"("add_prefix_space":true)") != std::string::npos;
}

// Version 5 gives DistilBERT the tokenizer of BERT and ignores its token types, which version 4 rejects.
bool rejects_token_types(const Path& folder) {
  return std::ranges::any_of(std::array{"config.json", "classifier_config.json"}, [&](const char* file) {
    return load_optional(folder / file).text("model_type", "").ends_with("distilbert");
  });
}

}  // namespace

void make_portable(Json& config, const Path& folder) {
  const Json without_token_types = Json::Array{"input_ids", "attention_mask"};
  rename_extra_tokens(config);
  if (rejects_token_types(folder)) config.set("model_input_names", without_token_types);
  if (!is_present(folder / "tokenizer.json") || !needs_plain_class(config)) return;
  config.set("tokenizer_class", kPlainClass);
  // Version 4's plain class would hand the model token types, and would reset the file's "add_prefix_space".
  if (config["model_input_names"].is_null()) config.set("model_input_names", without_token_types);
  if (adds_prefix_space(folder / "tokenizer.json")) {
    config.set("add_prefix_space", true);
  } else {
    config.erase("add_prefix_space");
  }
}

}  // namespace tightfit::text
