#include "text/export.h"

#include <array>
#include <system_error>

#include "base/error.h"
#include "text/portable_config.h"
#include "text/tokenizer.h"

namespace tightfit {
namespace text {
namespace {

// Files that are read, and the vocabularies that older tools look for.
constexpr auto kCopiedFiles = std::to_array<std::string_view>(
    {"tokenizer.json", "special_tokens_map.json", "added_tokens.json", "vocab.txt", "vocab.json", "merges.txt",
     "sentencepiece.bpe.model", "spiece.model", "spm.model", "tokenizer.model"});

// By content, since the files of the Hub's cache are read-only links.
void copy_content(const Path& from, const Path& to) {
  InputFile source(from);
  AtomicFile copy(to);
  std::vector<char> block(size_t{1} << 16U);
  while (const size_t count = source.read_next(block)) copy.write(std::string_view(block.data(), count));
  copy.commit();
}

// Transformers would convert the model by rules of its own, so the export holds the pipeline that was used here.
void write_converted(const Path& source, const Path& path, Json& config) {
  const LoadedTokenizer loaded = load_tokenizer(source);
  const AddedById added = number_added_tokens(loaded);
  write_tokenizer_file(loaded, added, path);
  name_tokens(added, loaded.pipeline.special, config);
  config.set("tokenizer_class", kPlainClass);
}

}  // namespace

void name_tokens(const AddedById& added, const SpecialTokens& special, Json& config) {
  Json::Object decoder;
  for (const auto& [id, token] : added) decoder.emplace_back(std::to_string(id), added_token_json(token));
  config.set("added_tokens_decoder", std::move(decoder));
  for (const auto& [role, token] : special.by_role()) config.set(role, token.content.empty() ? Json() : token.content);
}

void export_edited(const Path& source, const Path& destination, const std::function<void(Json&)>& edit) {
  const TokenizerSource::Format format = find_source(source).format;
  Json config = load_optional(source / "tokenizer_config.json").json();
  // Without a named class, AutoTokenizer would choose one by the type of the model at the destination.
  config.set("tokenizer_class", tokenizer_class_of(source));
  // The code that this points to is never run or copied.
  config.erase("auto_map");

  std::error_code error;
  std::filesystem::create_directories(destination, error);
  if (error) refuse("{}: cannot be created ({}).\nChoose another place.", destination.string(), error.message());
  for (const std::string_view name : kCopiedFiles) {
    if (std::filesystem::exists(source / name, error)) {
      copy_content(source / name, destination / name);
    } else {
      std::filesystem::remove(destination / name, error);  // of an earlier export
    }
  }
  if (format == TokenizerSource::Format::sentencepiece) write_converted(source, destination / "tokenizer.json", config);
  make_portable(config, destination);
  edit(config);
  write_file(destination / "tokenizer_config.json", config.dump(2) + "\n");
}

}  // namespace text

void export_tokenizer(const Path& source, const Path& destination) {
  text::export_edited(source, destination, [](Json&) {});
}

}  // namespace tightfit
