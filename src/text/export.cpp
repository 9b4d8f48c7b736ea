#include <array>
#include <system_error>

#include "base/error.h"
#include "text/tokenizer.h"
#include "text/tokenizer_class.h"

namespace tightfit {
namespace {

// Files that change what is read, and the vocabularies that older tools look for.
constexpr auto kCompanions = std::to_array<std::string_view>(
    {"special_tokens_map.json", "added_tokens.json", "vocab.txt", "vocab.json", "merges.txt", "sentencepiece.bpe.model",
     "spiece.model", "spm.model", "tokenizer.model"});

// By content, since the files of the Hub's cache are read-only links.
void copy_content(const Path& from, const Path& to) {
  InputFile source(from);
  AtomicFile copy(to);
  std::vector<char> block(size_t{1} << 16U);
  while (const size_t count = source.read_next(block)) copy.write(std::string_view(block.data(), count));
  copy.commit();
}

}  // namespace

void export_tokenizer(const Path& source, const Path& destination) {
  Json config = text::load_optional(source / "tokenizer_config.json").json();
  // Without a named class, AutoTokenizer would choose one by the type of the model at the destination.
  config.set("tokenizer_class", text::tokenizer_class_of(source));
  // The code that this points to is never run or copied.
  config.erase("auto_map");

  std::error_code error;
  std::filesystem::create_directories(destination, error);
  if (error) refuse("{}: cannot be created ({}).\nChoose another place.", destination.string(), error.message());
  copy_content(source / "tokenizer.json", destination / "tokenizer.json");
  for (const std::string_view name : kCompanions) {
    if (std::filesystem::exists(source / name, error)) {
      copy_content(source / name, destination / name);
    } else {
      std::filesystem::remove(destination / name, error);  // of an earlier export
    }
  }
  write_file(destination / "tokenizer_config.json", config.dump(2) + "\n");
}

}  // namespace tightfit
