#include "text/tokenizer.h"

#include <simdjson.h>

#include <algorithm>

#include "base/error.h"
#include "base/system.h"
#include "text/component.h"
#include "text/frame.h"
#include "text/kmers.h"
#include "text/locator.h"
#include "text/tokenizer_source.h"
#include "text/truncation.h"
#include "text/windows.h"

namespace tightfit {
namespace {

// The stages read characters without checking them.
void require_utf8(std::string_view text) {
  if (!simdjson::validate_utf8(text)) refuse("A text is not valid UTF-8.\nConvert it to UTF-8.");
}

}  // namespace

struct Tokenizer::Pipeline {
  Pipeline(const text::ResolvedPipeline& resolved, const text::ModelTables& tables)
      : vocabulary(tables),
        normalizer(resolved.components),
        added(resolved.added_tokens, resolved.match_special_tokens, vocabulary, normalizer),
        pre_tokenizer(resolved.components),
        model(text::make_model(text::object_at(resolved.components, "model"), vocabulary, tables)),
        frame(resolved.components, added, resolved.token_types),
        trimmer(resolved.components, vocabulary),
        special(resolved.special) {}

  text::Ids tokenize(std::string_view text, bool lowercase) const {
    require_utf8(text);
    text::Ids ids;
    const std::string lowered = lowercase ? to_lowercase(text) : "";
    added.extract({lowercase ? lowered : text, true}, ids,
                  pre_tokenizer.feeding([&](text::Piece word) { model->tokenize(word.text, ids, nullptr); }));
    return ids;
  }

  LocatedTokens locate(std::string_view text) const {
    require_utf8(text);
    LocatedTokens tokens;
    text::Locator locator(text, *model, trimmer, tokens);
    added.extract(locator.whole_text(), tokens.ids,
                  pre_tokenizer.feeding([&](text::Piece word) { locator.add_word(word); }),
                  [&](text::Piece match) { locator.place_added_token(match); });
    return tokens;
  }

  text::Vocabulary vocabulary;
  text::Normalizer normalizer;
  text::AddedTokens added;
  text::PreTokenizer pre_tokenizer;
  std::unique_ptr<const text::Model> model;
  text::Frame frame;
  text::RangeTrimmer trimmer;
  text::SpecialTokens special;
  text::Normalizer to_lowercase{JsonFields(Json::Object{{"normalizer", Json::Object{{"type", "Lowercase"}}}}, "")};
};

Tokenizer::Tokenizer(const Path& folder) {
  {
    const text::LoadedTokenizer loaded = text::load_tokenizer(folder);
    pipeline_ = std::make_unique<Pipeline>(loaded.pipeline, loaded.tables);
  }
  release_free_memory();
}

Tokenizer::~Tokenizer() = default;

std::vector<int32_t> Tokenizer::tokenize(std::string_view text, const EncodeOptions& options) const {
  if (options.kmer == 0) return pipeline_->tokenize(text, options.lowercase);
  text::Ids ids;
  text::for_each_piece_of_kmers(text, options.kmer, [&](std::string_view piece) {
    const text::Ids more = pipeline_->tokenize(piece, options.lowercase);
    ids.insert(ids.end(), more.begin(), more.end());
  });
  return ids;
}

LocatedTokens Tokenizer::locate(std::string_view text, const EncodeOptions& options) const {
  text::require_locatable(text);
  if (options.kmer == 0) return pipeline_->locate(text);
  return text::locate_in_kmers(text, options.kmer, [&](std::string_view piece) { return pipeline_->locate(piece); });
}

Encoding Tokenizer::frame(std::span<const int32_t> first, std::span<const int32_t> second, bool pair) const {
  return pipeline_->frame.apply(first, second, pair);
}

size_t Tokenizer::start_of_last_text(size_t first_length, bool pair) const {
  return pipeline_->frame.start_of_last_text(first_length, pair);
}

Encoding Tokenizer::encode(const TextRow& row, const EncodeOptions& options) const {
  const bool pair = row.second.has_value();
  text::Ids first = options.prompt.empty() ? tokenize(row.first, options)
                                           : tokenize(options.prompt + std::string(row.first), options);
  text::Ids second = pair ? tokenize(*row.second, options) : text::Ids{};
  const size_t whole = first.size() + second.size();
  if (options.max_length != 0) {
    const int64_t frame = special_tokens(pair);
    if (options.max_length < frame) {
      refuse("--max-length: {} is less than the {} special tokens of each row.\nRaise it.", options.max_length, frame);
    }
    text::truncate_longest_first(first, second, static_cast<size_t>(options.max_length - frame), options.truncate);
  }
  Encoding encoding = pipeline_->frame.apply(first, second, pair);
  encoding.truncated = first.size() + second.size() < whole;
  return encoding;
}

std::vector<Encoding> Tokenizer::encode_in_windows(std::string_view text, int64_t max_length, int64_t kmer) const {
  const text::Ids ids = tokenize(text, {.kmer = kmer});
  std::vector<Encoding> windows;
  text::for_each_window(
      std::span(ids), static_cast<size_t>(max_length - special_tokens(false)),
      [&](std::span<const int32_t> window) { windows.push_back(pipeline_->frame.apply(window, {}, false)); });
  return windows;
}

int64_t Tokenizer::vocabulary_size() const {
  return 1 + int64_t{std::max(
                 {pipeline_->vocabulary.largest_id(), pipeline_->added.largest_id(), pipeline_->frame.largest_id()})};
}

std::optional<int32_t> Tokenizer::unknown_id() const {
  const int32_t id = pipeline_->model->unknown_id();
  return id == text::kNoToken ? std::nullopt : std::optional(id);
}

std::optional<int32_t> Tokenizer::id_of_role(std::string_view role) const {
  const int32_t id = pipeline_->added.find(pipeline_->special.content(role));
  return id == text::kNoToken ? std::nullopt : std::optional(id);
}

std::vector<int32_t> Tokenizer::special_ids() const { return pipeline_->added.special_ids(); }

int64_t Tokenizer::special_tokens(bool pair) const { return pipeline_->frame.special_tokens(pair); }

}  // namespace tightfit
