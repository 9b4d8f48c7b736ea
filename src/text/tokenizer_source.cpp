#include "text/tokenizer_source.h"

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>
#include <vector>

#include "base/error.h"
#include "text/sentencepiece.h"
#include "text/tokenizer.h"

namespace tightfit {
namespace text {
namespace {

using Format = TokenizerSource::Format;

constexpr std::string_view kJsonFile = "tokenizer.json";
constexpr std::string_view kFairseqFile = "sentencepiece.bpe.model";
// In order of preference.
constexpr auto kFiles = std::to_array<std::string_view>({kJsonFile, "tokenizer.model", kFairseqFile});

// Reads in blocks, since an export asks this while the training state fills the memory.
bool is_byte_level(const Path& folder) {
  constexpr std::string_view kComponent = R"("ByteLevel")";
  if (!is_present(folder / kJsonFile)) return false;
  InputFile file(folder / kJsonFile);
  std::vector<char> block(size_t{1} << 16U);
  std::string window;
  while (const size_t count = file.read_next(block)) {
    window.erase(0, window.size() - std::min(window.size(), kComponent.size())).append(block.data(), count);
    if (window.find(kComponent) != std::string::npos) return true;
  }
  return false;
}

// For a folder whose files name no class.
std::string_view class_of_model_type(std::string_view type) {
  if (type == "bert" || type == "distilbert" || type == "electra") return "BertTokenizer";
  if (type == "roberta") return "RobertaTokenizer";
  if (type == "xlm-roberta") return "XLMRobertaTokenizer";
  if (type == "gpt2") return "GPT2Tokenizer";
  if (type == "qwen2" || type == "qwen3") return "Qwen2Tokenizer";
  return kPlainClass;
}

}  // namespace

std::string tokenizer_class_of(const Path& folder) {
  const JsonFields model = load_optional(folder / "config.json");
  const std::string type = model.text("model_type", "");
  // For these two types Transformers overrules the class that the files name.
  if (type == "mistral") return std::string(kPlainClass);
  if (type == "qwen2" && is_byte_level(folder)) return "Qwen2Tokenizer";

  std::string name = load_optional(folder / "tokenizer_config.json").text("tokenizer_class", "");
  if (name.empty()) name = model.text("tokenizer_class", "");
  // DeepSeek's folders name a class that would drop every space. Transformers knows them by their Hub names.
  if (is_class(name, "LlamaTokenizer") && is_byte_level(folder)) return std::string(kPlainClass);
  if (!name.empty()) return name;
  const bool bare_fairseq = type.empty() && tokenizer_file_of(folder) == folder / kFairseqFile;
  return std::string(class_of_model_type(bare_fairseq ? "xlm-roberta" : type));
}

TokenizerSource find_source(const Path& folder) {
  const std::optional<Path> file = tokenizer_file_of(folder);
  if (!file) {
    refuse(
        "{}: has no tokenizer.json, tokenizer.model or sentencepiece.bpe.model.\nName a model that has one with "
        "--tokenizer, or load this tokenizer in Transformers and call save_pretrained().",
        folder.string());
  }
  if (file->filename() == kJsonFile) return {*file, Format::json};

  // Classes number the pieces of one file in different ways: CamemBERT's ids are not XLM-R's.
  const std::string name = tokenizer_class_of(folder);
  if (is_class(name, "XLMRobertaTokenizer")) return {*file, Format::fairseq_sentencepiece};
  const bool keeps_ids = is_class(name, "LlamaTokenizer") || name == kPlainClass || name == "TokenizersBackend";
  if (keeps_ids && file->filename() != kFairseqFile) return {*file, Format::sentencepiece};
  refuse(
      "{}: the ids that {} gives to its pieces are not known; only Llama's and XLM-R's are.\nLoad this tokenizer in "
      "Transformers and call save_pretrained(), which writes a tokenizer.json.",
      file->string(), name == kPlainClass ? "this model's tokenizer" : name);
}

LoadedTokenizer load_tokenizer(const Path& folder) {
  const auto [path, format] = find_source(folder);
  if (format == Format::sentencepiece) return load_sentencepiece(folder, path);
  if (format == Format::fairseq_sentencepiece) return load_fairseq_sentencepiece(folder, path);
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
  for (const std::string_view name : text::kFiles) {
    if (name != used && is_present(folder / name)) return fmt::format("{}, not the {} beside it", used, name);
  }
  return used;
}

}  // namespace tightfit
