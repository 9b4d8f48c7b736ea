#include "text/pad_tokens.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/system.h"
#include "text/export.h"

namespace tightfit {
namespace {

// A token with a role is special, and under one class it loses its flags.
bool survives_a_role(const text::AddedToken& token, const text::ResolvedPipeline& pipeline) {
  const bool flagged = token.lstrip || token.rstrip || token.single_word || token.normalized;
  return (token.special || pipeline.match_special_tokens) && !(flagged && pipeline.plain_special_tokens);
}

}  // namespace

struct PadTokens::Tokens {
  Path folder;
  text::AddedById added;
  text::SpecialTokens special;
  std::optional<int32_t> own;
  std::vector<int32_t> candidates;
};

PadTokens::PadTokens(const Path& folder) {
  {
    const text::LoadedTokenizer loaded = text::load_tokenizer(folder);
    Tokens tokens{folder, text::number_added_tokens(loaded), loaded.pipeline.special};
    const std::string own = tokens.special.content("pad_token");
    // XLM-R's class puts the padding token into the vocabulary that it makes of a SentencePiece model.
    const bool is_fixed = text::find_source(folder).format == text::TokenizerSource::Format::fairseq_sentencepiece;
    for (const auto& [id, token] : tokens.added) {
      if (token.content == own) tokens.own = id;
      if (token.content == own || (!is_fixed && survives_a_role(token, loaded.pipeline)))
        tokens.candidates.push_back(id);
    }
    tokens_ = std::make_shared<const Tokens>(std::move(tokens));
  }
  release_free_memory();
}

std::optional<int32_t> PadTokens::own() const { return tokens_->own; }

std::vector<int32_t> PadTokens::candidates() const { return tokens_->candidates; }

void PadTokens::export_with(int32_t pad_id, const Path& destination) const {
  if (!std::ranges::binary_search(tokens_->candidates, pad_id)) {
    fail("{} is not a token that {} can pad with", pad_id, tokens_->folder.string());
  }
  const std::string& pad = tokens_->added.at(pad_id).content;
  text::export_edited(tokens_->folder, destination, [&](Json& config) {
    text::name_tokens(tokens_->added, tokens_->special, config);
    config.set("pad_token", pad);
    config.set("padding_side", "right");
  });
  // It is no longer read, but must not tell another story.
  if (const Path path = destination / "special_tokens_map.json"; exists(path)) {
    Json map = Json::load(path);
    map.set("pad_token", pad);
    write_file(path, map.dump(2) + "\n");
  }
}

}  // namespace tightfit
