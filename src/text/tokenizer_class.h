// AutoTokenizer does not simply load tokenizer.json. It picks a class, and most classes keep only the file's
// vocabulary and build the rest from tokenizer_config.json.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "text/added_tokens.h"

namespace tightfit::text {

// An empty object when there is no such file.
JsonFields load_optional(const Path& path);

// The class that AutoTokenizer picks for the folder.
std::string tokenizer_class_of(const Path& folder);

struct ResolvedPipeline {
  JsonFields components;  // in the form of tokenizer.json
  std::vector<AddedToken> added_tokens;
  bool match_special_tokens = true;
  bool token_types = false;  // whether Transformers hands them to the model
};

// What that class makes of the folder's tokenizer.json, whose components are `stored`.
ResolvedPipeline resolve_pipeline(const Path& folder, const JsonFields& stored);

}  // namespace tightfit::text
