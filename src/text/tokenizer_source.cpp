#include "text/tokenizer_source.h"

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>
#include <vector>

#include "base/error.h"
#include "text/file_search.h"
#include "text/sentencepiece.h"
#include "text/tokenizer.h"
#include "text/vocabulary_files.h"

namespace tightfit {
namespace text {
namespace {

using Format = TokenizerSource::Format;

constexpr std::string_view kJsonFile = "tokenizer.json";
constexpr std::string_view kFairseqFile = "sentencepiece.bpe.model";
// In order of preference.
constexpr auto kFiles = std::to_array<std::string_view>(
    {kJsonFile, "tokenizer.model", kFairseqFile, "spm.model", kBpeVocabularyFile, kWordPieceFile});

bool is_byte_level(const Path& folder) { return text_after(folder / kJsonFile, R"("ByteLevel")", 0).has_value(); }

// For a folder whose files name no class.
std::string_view class_of_model_type(std::string_view type) {
  if (type == "bert" || type == "distilbert" || type == "electra") return "BertTokenizer";
  if (type == "roberta") return "RobertaTokenizer";
  if (type == "xlm-roberta") return "XLMRobertaTokenizer";
  if (type == "camembert") return "CamembertTokenizer";
  if (type == "deberta-v2") return "DebertaV2Tokenizer";
  if (type == "esm") return kEsmClass;
  if (type == "mpnet") return "MPNetTokenizer";
  if (type == "gemma2" || type == "gemma3" || type == "gemma3_text") return "GemmaTokenizer";
  if (type == "gpt2") return "GPT2Tokenizer";
  if (type == "qwen2" || type == "qwen3") return "Qwen2Tokenizer";
  return kPlainClass;
}

std::string named_class(const Path& folder, const JsonFields& model) {
  std::string name = load_optional(folder / "tokenizer_config.json").text("tokenizer_class", "");
  return name.empty() ? model.text("tokenizer_class", "") : name;
}

bool is_vocabulary_file(const Path& file) {
  return file.filename() == kBpeVocabularyFile || file.filename() == kWordPieceFile;
}

// The file from which a class can build its whole pipeline, if the folder has it.
std::optional<Path> vocabulary_for(std::string_view name, const Path& folder) {
  const std::string_view file = vocabulary_file_of_class(name);
  return !file.empty() && is_present(folder / file) ? std::optional(folder / file) : std::nullopt;
}

std::string class_of_vocabulary_folder(const Path& file, const JsonFields& model) {
  const Path folder = file.parent_path();
  const std::string type = model.text("model_type", "");
  const std::string_view of_type = class_of_model_type(type);
  const bool suits_type = vocabulary_for(of_type, folder).has_value();
  std::string name = named_class(folder, model);
  // Transformers overrules the name beside a qwen2 model.
  if (suits_type && (name.empty() || type == "qwen2")) return std::string(of_type);
  return name.empty() ? std::string(class_of_vocabulary(file)) : name;
}

TokenizerSource find_vocabulary(const Path& folder, const Path& first) {
  const std::string name = tokenizer_class_of(folder);
  if (const std::optional<Path> file = vocabulary_for(name, folder)) return {*file, Format::vocabulary};
  if (is_class(name, kEsmClass))
    refuse("{}: has no {}, which {} needs.\nCopy it from the model's source.", folder.string(), kWordPieceFile, name);
  refuse(
      "{}: the folder's configuration asks for {}, and this file is read only for {}.\nCorrect \"tokenizer_class\", "
      "or load this tokenizer in Transformers and call save_pretrained(), which writes a tokenizer.json.",
      first.string(), name,
      first.filename() == kWordPieceFile
          ? "BertTokenizer, DistilBertTokenizer, ElectraTokenizer, MPNetTokenizer and EsmTokenizer"
          : "RobertaTokenizer, GPT2Tokenizer and Qwen2Tokenizer");
}

}  // namespace

std::string tokenizer_class_of(const Path& folder) {
  const JsonFields model = load_optional(folder / "config.json");
  const Path file = tokenizer_file_of(folder).value_or(Path());
  if (is_vocabulary_file(file)) return class_of_vocabulary_folder(file, model);
  const std::string type = model.text("model_type", "");
  // For these types Transformers overrules the class that the files name.
  if (type == "mistral" || type == "modernbert" || type == "phi3") return std::string(kPlainClass);
  if (type == "qwen2" && is_byte_level(folder)) return "Qwen2Tokenizer";

  std::string name = named_class(folder, model);
  // DeepSeek's folders name a class that would drop every space. Transformers knows them by their Hub names.
  if (is_class(name, "LlamaTokenizer") && is_byte_level(folder)) return std::string(kPlainClass);
  if (!name.empty()) return name;
  const bool bare_fairseq = type.empty() && file.filename() == kFairseqFile;
  return std::string(class_of_model_type(bare_fairseq ? "xlm-roberta" : type));
}

TokenizerSource find_source(const Path& folder) {
  const std::optional<Path> file = tokenizer_file_of(folder);
  if (!file) {
    refuse(
        "{}: has no tokenizer.json, tokenizer.model, sentencepiece.bpe.model, spm.model, vocab.json or vocab.txt.\n"
        "Name a model that has one with --tokenizer, or load this tokenizer in Transformers and call "
        "save_pretrained().",
        folder.string());
  }
  const std::string name = tokenizer_class_of(folder);
  // ESM's class reads no other file.
  if (is_vocabulary_file(*file) || is_class(name, kEsmClass)) return find_vocabulary(folder, *file);
  if (file->filename() == kJsonFile) return {*file, Format::json};

  // Classes number the pieces of one file in different ways: CamemBERT's ids are not XLM-R's.
  if (is_class(name, "XLMRobertaTokenizer")) return {*file, Format::fairseq_sentencepiece};
  if (is_class(name, "DebertaV2Tokenizer")) return {*file, Format::pieces};
  const bool keeps_ids = is_class(name, "LlamaTokenizer") || name == kPlainClass || name == "TokenizersBackend";
  if (keeps_ids && file->filename() != kFairseqFile) return {*file, Format::sentencepiece};
  refuse(
      "{}: the ids that {} gives to its pieces are not known; only Llama's, DeBERTa's and XLM-R's are.\n"
      "Load this tokenizer in Transformers and call save_pretrained(), which writes a tokenizer.json.",
      file->string(), name == kPlainClass ? "this model's tokenizer" : name);
}

LoadedTokenizer load_tokenizer(const Path& folder) {
  const auto [path, format] = find_source(folder);
  if (format == Format::sentencepiece) return load_sentencepiece(folder, path);
  if (format == Format::fairseq_sentencepiece) return load_fairseq_sentencepiece(folder, path);
  if (format == Format::pieces) return load_sentencepiece_pieces(folder, path);
  if (format == Format::vocabulary) return load_vocabulary_files(folder, path);
  TokenizerFile file = read_tokenizer_file(path);
  return {resolve_pipeline(folder, file.pipeline), std::move(file.tables)};
}

}  // namespace text

std::optional<Path> tokenizer_file_of(const Path& folder) {
  for (const std::string_view name : text::kFiles) {
    if (is_present(folder / name)) return folder / name;
  }
  return std::nullopt;
}

std::string describe_tokenizer(const Path& folder) {
  std::string used = text::find_source(folder).file.filename().string();
  if (used == text::kBpeVocabularyFile) return fmt::format("{} and {}", used, text::kMergesFile);
  for (const std::string_view name : text::kFiles) {
    // The vocabulary files that lie beside most tokenizer.json say nothing else.
    if (name != used && !text::is_vocabulary_file(name) && is_present(folder / name))
      return fmt::format("{}, not the {} beside it", used, name);
  }
  return used;
}

}  // namespace tightfit
