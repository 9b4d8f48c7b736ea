#include "train/tables/learnt_tokenizer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "base/observer.h"
#include "base/random.h"
#include "base/sizes.h"
#include "base/system.h"
#include "base/wording.h"
#include "data/rows/row_source.h"
#include "data/rows/text_sample.h"
#include "model_files/model_folder.h"
#include "model_files/special_id_check.h"
#include "text/learnt_files.h"

namespace tightfit {
namespace {

constexpr int64_t kGivenTokens = text::kByteTokens + text::kLearntRoles.size();
constexpr int64_t kMostTokens = 500'000;
constexpr size_t kSampleBytes = 32 * kMebibyte;
// This covers code, the compiled pattern, a file's buffer, and the last huge page of each long list.
constexpr size_t kFixedBytes = 12 * kMebibyte;

void check_size(int64_t size) {
  if (size >= kGivenTokens && size <= kMostTokens) return;
  refuse(
      "--train-tokenizer: {} is not from {} (the {} bytes and {} special tokens) to {}.\nPass the size of the whole "
      "vocabulary, such as 5000 for DNA or 30000 for prose.",
      size, kGivenTokens, text::kByteTokens, text::kLearntRoles.size(), with_commas(kMostTokens));
}

TextSample sample_of(const TableRequest& texts, uint64_t seed, Observer& observer) {
  const std::string path = texts.path.string();
  if (std::error_code ignored; is_other(status(texts.path, ignored))) {
    refuse("--train-tokenizer: {} is a pipe or a device, and the texts must be read twice.\nSave them to a file first.",
           path);
  }
  const std::unique_ptr<RowSource> source = open_rows(texts);
  if (source->holds_token_ids()) {
    refuse(
        "--train-tokenizer: {} holds token ids, and a tokenizer is learnt from text.\nPass the texts, or leave it out.",
        path);
  }
  TextSample sample = sample_texts(*source, kSampleBytes, stream_key(seed, "tokenizer"), [&](int64_t rows) {
    observer.progress({.activity = "sampling for the tokenizer", .done = rows});
  });
  if (sample.pieces.empty())
    refuse("--train-tokenizer: {} has no text to learn from.\nCheck the file and --text.", path);
  return sample;
}

// The config's own ids are kept where they can be, since RoBERTa's length limit depends on the pad id.
void write_folder(const text::LearntMerges& learnt, const ModelFolder& model, const Path& folder) {
  text::WantedIds wanted;
  std::ranges::transform(text::kLearntRoles, wanted.begin(), [&](std::string_view role) {
    const std::vector<int32_t> ids = configured_ids(model, role);
    return ids.empty() ? std::nullopt : std::optional(ids.front());
  });
  const auto [pad, bos, eos, unknown, mask] =
      text::write_learnt_files(learnt, wanted, model.architecture->length_limit(), folder);

  Json config = model.config.json();
  config.erase("tokenizer_class");
  config.set("vocab_size", text::vocabulary_size_of(learnt));
  config.set("pad_token_id", pad);
  config.set("bos_token_id", bos);
  config.set("eos_token_id", eos);
  for (const auto& [key, id] :
       {std::pair("cls_token_id", bos), {"sep_token_id", eos}, {"unk_token_id", unknown}, {"mask_token_id", mask}}) {
    if (model.config.has(key)) config.set(key, id);
  }
  write_file(folder / "config.json", config.dump(2) + "\n");
}

}  // namespace

LearntTokenizer::LearntTokenizer(const TableRequest& texts, const ModelFolder& model, int64_t size, uint64_t seed,
                                 Observer& observer) {
  check_size(size);
  TextSample sample = sample_of(texts, seed, observer);
  release_free_memory();
  const text::LearntMerges learnt =
      text::learn_merges(std::move(sample.pieces), static_cast<size_t>(size - kGivenTokens), [&](size_t merges) {
        observer.progress({"learning the tokenizer", "token", kGivenTokens + static_cast<int64_t>(merges), size});
      });
  release_free_memory();
  peak_bytes_ = kFixedBytes + std::max({sample.peak_bytes, learnt.peak_bytes, text::bytes_to_write(learnt)});

  const auto tokens = static_cast<int64_t>(text::vocabulary_size_of(learnt));
  observer.fact("learnt", fmt::format("a byte-level BPE of {}, from {} of {} of text", counted(tokens, "token"),
                                      format_bytes(learnt.text_bytes), format_bytes(sample.all_bytes)));
  if (tokens < size) {
    observer.note(fmt::format("The text is enough to learn only {} of the {} that --train-tokenizer asks for.",
                              with_commas(tokens), counted(size, "token")));
  }
  write_folder(learnt, model, folder_.emplace("--train-tokenizer").path());
  release_free_memory();
}

}  // namespace tightfit
