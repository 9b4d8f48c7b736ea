// AutoTokenizer does not simply load tokenizer.json. It picks a class, and most classes keep only the file's
// vocabulary and build the rest from tokenizer_config.json.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "text/added_tokens.h"
#include "text/special_tokens.h"

namespace tightfit::text {

// An empty object when there is no such file.
JsonFields load_optional(const Path& path);

// The class that reads tokenizer.json as it is written.
inline constexpr std::string_view kPlainClass = "PreTrainedTokenizerFast";
inline constexpr std::string_view kEsmClass = "EsmTokenizer";

// Whether `name` is that class, or its older "Fast" twin.
bool is_class(std::string_view name, std::string_view wanted);

// "vocab.json" or "vocab.txt" for a class that needs no tokenizer.json, else "".
std::string_view vocabulary_file_of_class(std::string_view name);

// Where Llama's Metaspace puts a space: in legacy mode after every added token too.
std::string_view prepend_scheme(const JsonFields& config, bool add_prefix_space);

struct ResolvedPipeline {
  JsonFields components;  // in the form of tokenizer.json
  SpecialTokens special;
  std::vector<AddedToken> added_tokens;
  bool match_special_tokens = true;
  bool plain_special_tokens = false;  // the class clears their flags
  bool token_types = false;           // whether Transformers hands them to the model
};

// What the folder's class makes of its tokenizer.json, whose components are `stored`.
ResolvedPipeline resolve_pipeline(const Path& folder, const JsonFields& stored);
// What the plain class makes of it.
ResolvedPipeline resolve_as_written(const Path& folder, const JsonFields& stored, const DefaultTokens& defaults);

}  // namespace tightfit::text
