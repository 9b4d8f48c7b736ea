#include "text/sentencepiece.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "text/charsmap.h"
#include "text/component.h"
#include "text/configured_frame.h"
#include "text/sentencepiece_file.h"
#include "text/special_tokens.h"

namespace tightfit::text {
namespace {

using Array = Json::Array;
using Object = Json::Object;
using Kind = SentencePieceFile::Kind;

constexpr std::string_view kSpace = "▁";

// An added token is sought before spaces become ▁, so such a piece cannot be one.
bool is_spaced_symbol(const SentencePieceFile& file, size_t id) {
  return file.kinds[id] == Kind::user_defined && file.tables.tokens[id].find(kSpace) != std::string_view::npos;
}

// The pieces that are never cut or merged.
void add_symbols(const SentencePieceFile& file, size_t first, std::vector<AddedToken>& tokens) {
  std::set<std::string, std::less<>> present;
  for (const AddedToken& token : tokens) present.insert(token.content);
  for (size_t id = first; id < file.kinds.size(); ++id) {
    const bool control = file.kinds[id] == Kind::control;
    const bool symbol = control || (file.kinds[id] == Kind::user_defined && !is_spaced_symbol(file, id));
    if (symbol && !present.contains(file.tables.tokens[id])) {
      tokens.push_back({.content = std::string(file.tables.tokens[id]), .special = control});
    }
  }
}

// A pattern for the other user-defined pieces, which prefers the longest. Empty when there are none.
std::string spaced_symbols(const SentencePieceFile& file) {
  std::vector<std::string_view> symbols;
  for (size_t id = 0; id < file.kinds.size(); ++id) {
    if (is_spaced_symbol(file, id)) symbols.push_back(file.tables.tokens[id]);
  }
  std::ranges::stable_sort(symbols, std::greater{}, &std::string_view::size);
  std::vector<std::string> patterns(symbols.size());
  std::ranges::transform(symbols, patterns.begin(), literal_pattern);
  return fmt::to_string(fmt::join(patterns, "|"));
}

// SentencePiece joins the two neighbours that spell the best piece, and of equals the leftmost. A rank cannot say
// "leftmost", but where scores tie, as Llama's runs of spaces do, the leftmost pair has the longest left part.
StringList merges_of(const SentencePieceFile& file) {
  struct Cut {
    int32_t id;
    uint32_t left_bytes;
  };
  const ModelTables& tables = file.tables;
  const Vocabulary vocabulary(tables);
  const auto is_normal = [&](int32_t id) { return id != kNoToken && file.kinds[id] == Kind::normal; };
  std::vector<Cut> cuts;
  for (const int32_t id : tables.ids) {
    const std::string_view piece = tables.tokens[id];
    if (vocabulary.find(piece) != id) refuse_damaged(file.place, fmt::format("{:?} is there twice", piece));
    if (!is_normal(id)) continue;
    vocabulary.trie().for_each_prefix(piece, Trie::kRoot, [&](Trie::Match left) {
      if (is_normal(left.value) && is_normal(vocabulary.find(piece.substr(left.bytes)))) {
        cuts.push_back({id, static_cast<uint32_t>(left.bytes)});
      }
    });
  }
  std::ranges::sort(cuts, std::greater{},
                    [&](Cut cut) { return std::tuple(tables.scores[cut.id], cut.left_bytes, -cut.id); });
  StringList merges;
  for (const Cut cut : cuts) {
    merges.push_back(tables.tokens[cut.id].substr(0, cut.left_bytes));
    merges.push_back(tables.tokens[cut.id].substr(cut.left_bytes));
  }
  return merges;
}

Object replacing(std::string_view kind, std::string_view pattern, std::string_view content) {
  return {{"type", "Replace"}, {"pattern", Object{{std::string(kind), pattern}}}, {"content", content}};
}

Json normalizer_of(const SentencePieceFile& file, bool prefix) {
  Array steps;
  if (!file.charsmap.empty()) steps.emplace_back(precompiled_normalizer(file.charsmap));
  if (file.squeeze_spaces) {
    steps.emplace_back(replacing("Regex", " {2,}", " "));
    steps.emplace_back(replacing("Regex", R"((?<![ ▁])[ ▁]++\z)", ""));
    if (!prefix) steps.emplace_back(replacing("Regex", R"(\A )", ""));
  }
  // Metaspace takes a leading space for the prefix, where SentencePiece adds another.
  if (prefix) steps.emplace_back(replacing("Regex", file.squeeze_spaces ? R"(\A▁)" : R"(\A[ ▁])", "  "));
  return Object{{"type", "Sequence"}, {"normalizers", std::move(steps)}};
}

Json pre_tokenizer_of(std::string_view scheme, const std::string& symbols) {
  Array steps{Object{{"type", "Metaspace"}, {"replacement", kSpace}, {"prepend_scheme", scheme}, {"split", false}}};
  if (!symbols.empty()) {
    steps.emplace_back(Object{
        {"type", "Split"}, {"pattern", Object{{"Regex", symbols}}}, {"behavior", "Isolated"}, {"invert", false}});
  }
  return Object{{"type", "Sequence"}, {"pretokenizers", std::move(steps)}};
}

Json model_of(const SentencePieceFile& file, bool has_spaced_symbols) {
  if (!file.bpe) return Object{{"type", "Unigram"}, {"unk_id", file.unknown}, {"byte_fallback", file.byte_fallback}};
  return Object{{"type", "BPE"},
                {"unk_token", file.tables.tokens[file.unknown]},
                {"fuse_unk", true},
                {"byte_fallback", file.byte_fallback},
                {"ignore_merges", has_spaced_symbols}};
}

// Only for the readers of an export.
Json decoder_of(bool prefix) {
  Array steps{replacing("String", kSpace, " "), Object{{"type", "ByteFallback"}}, Object{{"type", "Fuse"}}};
  if (prefix) steps.emplace_back(Object{{"type", "Strip"}, {"content", " "}, {"start", 1}, {"stop", 0}});
  return Object{{"type", "Sequence"}, {"decoders", std::move(steps)}};
}

}  // namespace

LoadedTokenizer load_fairseq_sentencepiece(const Path& folder, const Path& path) {
  constexpr size_t kReplacedPieces = 3;
  const SentencePieceFile file = read_sentencepiece_file(path);
  if (file.bpe || file.unknown != 0 || file.kinds.size() <= kReplacedPieces || file.kinds[1] != Kind::control ||
      file.kinds[2] != Kind::control) {
    refuse(
        "{}: XLMRobertaTokenizer needs a Unigram model that starts with <unk>, <s> and </s>, and this is not one.\n"
        "Add the model's tokenizer.json.",
        file.place);
  }
  const JsonFields stored(Object{{"normalizer", file.charsmap.empty() ? Json() : precompiled_normalizer(file.charsmap)},
                                 {"model", model_of(file, false)}},
                          file.place);
  LoadedTokenizer loaded{resolve_pipeline(folder, stored)};
  add_symbols(file, kReplacedPieces, loaded.pipeline.added_tokens);

  ModelTables& tables = loaded.tables;
  const auto append = [&](std::string_view token, double score) {
    tables.tokens.push_back(token);
    tables.ids.push_back(static_cast<int32_t>(tables.ids.size()));
    tables.scores.push_back(score);
  };
  const SpecialTokens& special = loaded.pipeline.special;
  for (const auto* role : {"bos_token", "pad_token", "eos_token", "unk_token"}) append(special.content(role), 0);
  for (size_t id = kReplacedPieces; id < file.kinds.size(); ++id)
    append(file.tables.tokens[id], file.tables.scores[id]);
  append(special.content("mask_token"), 0);
  return loaded;
}

LoadedTokenizer load_sentencepiece_pieces(const Path& folder, const Path& path) {
  SentencePieceFile file = read_sentencepiece_file(path);
  ResolvedPipeline pipeline =
      resolve_pipeline(folder, JsonFields(Object{{"model", model_of(file, false)}}, file.place));
  add_symbols(file, 0, pipeline.added_tokens);
  return {std::move(pipeline), std::move(file.tables)};
}

LoadedTokenizer load_sentencepiece(const Path& folder, const Path& path) {
  SentencePieceFile file = read_sentencepiece_file(path);
  const JsonFields config = load_optional(folder / "tokenizer_config.json");
  const bool prefix = config.flag("add_prefix_space", file.dummy_prefix);
  const std::string symbols = spaced_symbols(file);
  const JsonFields stored(Object{{"normalizer", normalizer_of(file, prefix)},
                                 {"pre_tokenizer", pre_tokenizer_of(prepend_scheme(config, prefix), symbols)},
                                 {"decoder", decoder_of(prefix)},
                                 {"model", model_of(file, !symbols.empty())}},
                          file.place);
  ResolvedPipeline pipeline =
      resolve_as_written(folder, stored, {file.bos, file.eos, file.tables.tokens[file.unknown]});
  add_symbols(file, 0, pipeline.added_tokens);
  if (file.bpe) file.tables.merges = merges_of(file);

  // The normalizer must see the whole row, to know where it starts and ends. So added tokens are sought after it,
  // except for those that it would change.
  const Normalizer normalizer(stored);
  for (AddedToken& token : pipeline.added_tokens) token.normalized = normalizer(token.content) == token.content;

  LoadedTokenizer loaded{std::move(pipeline), std::move(file.tables)};
  frame_as_configured(config, loaded);
  return loaded;
}

}  // namespace tightfit::text
