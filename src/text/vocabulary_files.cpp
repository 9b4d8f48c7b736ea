#include "text/vocabulary_files.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "text/component.h"
#include "text/configured_frame.h"
#include "text/model.h"
#include "text/unicode.h"

namespace tightfit::text {
namespace {

std::string place_of(const Path& path, int32_t index) { return fmt::format("{}, line {}", path.string(), index + 1); }

// Calls `visit(line, index)`. A line ends in LF or CRLF.
template <class Visit>
void for_each_line(const Path& path, Visit visit) {
  const std::string content = read_file(path);
  std::string_view rest = content;
  for (int32_t index = 0; !rest.empty(); ++index) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (valid_utf8_prefix(line) != line.size()) refuse_damaged(place_of(path, index), "is not valid UTF-8");
    visit(line, index);
  }
}

// A token's id is the number of its line. Of equal tokens only the last counts, also for numbering the added ones.
ModelTables read_word_pieces(const Path& path) {
  ModelTables lines;
  for_each_line(path, [&](std::string_view line, int32_t index) {
    lines.tokens.push_back(strip_right(line));
    lines.ids.push_back(index);
  });
  if (lines.ids.empty()) refuse_damaged(path.string(), "has no vocabulary");
  const Vocabulary last(lines);
  ModelTables tables;
  for (const int32_t id : lines.ids) {
    if (last.find(lines.tokens[id]) != id) continue;
    tables.tokens.push_back(lines.tokens[id]);
    tables.ids.push_back(id);
  }
  return tables;
}

ModelTables read_bpe(const Path& vocabulary, const Path& merges) {
  if (!is_present(merges)) {
    refuse("{}: is missing, and {} is only half of a tokenizer.\nPut the two files in one folder.", merges.string(),
           kBpeVocabularyFile);
  }
  ModelTables tables = read_vocabulary_file(vocabulary);
  for_each_line(merges, [&](std::string_view line, int32_t index) {
    if (line.starts_with("#version")) return;
    if (std::ranges::count(line, ' ') != 1) {
      refuse_damaged(place_of(merges, index),
                     fmt::format("{} is not two tokens with a space between", in_quotes(line)));
    }
    tables.merges.push_back(line.substr(0, line.find(' ')));
    tables.merges.push_back(line.substr(line.find(' ') + 1));
  });
  return tables;
}

// Each token is found wherever it stands, the longest first. That is how a k-mer vocabulary cuts raw sequence.
void seek_every_token(LoadedTokenizer& loaded) {
  ResolvedPipeline& pipeline = loaded.pipeline;
  std::vector<AddedToken> tokens;
  for (size_t i = 0; i < loaded.tables.tokens.size(); ++i) {
    if (!loaded.tables.tokens[i].empty()) tokens.push_back({.content = std::string(loaded.tables.tokens[i])});
  }
  pipeline.added_tokens.insert(pipeline.added_tokens.begin(), tokens.begin(), tokens.end());
  frame_with({pipeline.special.content("cls_token"), "", pipeline.special.content("eos_token")}, loaded);
}

}  // namespace

LoadedTokenizer load_vocabulary_files(const Path& folder, const Path& path) {
  const bool bpe = path.filename() == kBpeVocabularyFile;
  const JsonFields stored(Json::Object{{"model", Json::Object{{"type", bpe ? "BPE" : "WordPiece"}}}},
                          bpe ? fmt::format("{} and {}", path.string(), kMergesFile) : path.string());
  LoadedTokenizer loaded{resolve_pipeline(folder, stored),
                         bpe ? read_bpe(path, folder / kMergesFile) : read_word_pieces(path)};
  if (is_class(tokenizer_class_of(folder), kEsmClass)) seek_every_token(loaded);
  if (!loaded.pipeline.components.has("post_processor"))
    frame_as_configured(load_optional(folder / "tokenizer_config.json"), loaded);
  return loaded;
}

std::string_view class_of_vocabulary(const Path& path) {
  if (path.filename() == kWordPieceFile) return "BertTokenizer";
  const ModelTables tables = read_vocabulary_file(path);
  // Files of these names also hold BPEs of characters, which mark the start or the end of a word.
  bool byte_level = true;
  for (size_t i = 0; i < tables.tokens.size(); ++i)
    byte_level = byte_level && tables.tokens[i] != "▁" && !tables.tokens[i].ends_with("</w>");
  const Vocabulary vocabulary(tables);
  const auto has = [&](std::string_view token) { return vocabulary.find(token) != kNoToken; };
  if (byte_level && has("<s>") && has("</s>")) return "RobertaTokenizer";
  if (byte_level && has("<|endoftext|>")) return "GPT2Tokenizer";
  refuse(
      "{}: no file beside it names its tokenizer class, and its tokens are neither RoBERTa's nor GPT-2's.\nIf it is a "
      "byte-level BPE, add a tokenizer_config.json with its special tokens and a \"tokenizer_class\" of "
      "RobertaTokenizer, GPT2Tokenizer or Qwen2Tokenizer. Otherwise save it as a tokenizer.json.",
      path.string());
}

}  // namespace tightfit::text
