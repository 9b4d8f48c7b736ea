#include "text/new_tokens.h"

#include <set>
#include <utility>

#include "base/error.h"
#include "base/system.h"
#include "base/wording.h"
#include "text/export.h"
#include "text/tokenizer.h"

namespace tightfit {
namespace {

struct ExtendedTokens {
  text::AddedById added;
  text::SpecialTokens special;
  std::set<std::string> with_new_id;
};

ExtendedTokens extend_added_tokens(const Path& folder, std::span<const std::string> tokens) {
  text::LoadedTokenizer loaded = text::load_tokenizer(folder);
  std::set<std::string> present;
  for (const text::AddedToken& token : loaded.pipeline.added_tokens) present.insert(token.content);
  std::set<std::string> with_new_id;
  for (const std::string& token : tokens) {
    if (!present.insert(token).second) continue;
    loaded.pipeline.added_tokens.push_back({.content = token});
    with_new_id.insert(token);
  }
  for (size_t i = 0; i < loaded.tables.tokens.size(); ++i) with_new_id.erase(std::string(loaded.tables.tokens[i]));
  return {text::number_added_tokens(loaded), loaded.pipeline.special, std::move(with_new_id)};
}

}  // namespace

std::vector<NewToken> export_with_new_tokens(const Path& source, const Path& destination,
                                             std::span<const std::string> tokens) {
  for (const std::string& token : tokens) {
    if (token.empty()) refuse("--add-tokens: a token is empty.\nLeave it out.");
    if (valid_utf8_prefix(token) != token.size())
      refuse("--add-tokens: {} is not valid UTF-8.\nConvert it to UTF-8.", in_quotes(token));
  }
  const ExtendedTokens extended = extend_added_tokens(source, tokens);
  std::vector<NewToken> fresh;
  if (!extended.with_new_id.empty()) {
    const Tokenizer before(source);
    for (const auto& [id, token] : extended.added) {
      if (extended.with_new_id.contains(token.content)) fresh.push_back({id, before.tokenize(token.content, {})});
    }
  }
  text::export_edited(source, destination,
                      [&](Json& config) { text::name_tokens(extended.added, extended.special, config); });
  // Transformers goes by the configuration, but `tokenizers` alone reads only this file.
  if (const Path file = destination / "tokenizer.json"; is_present(file))
    text::replace_added_tokens(extended.added, file);
  release_free_memory();
  return fresh;
}

}  // namespace tightfit
