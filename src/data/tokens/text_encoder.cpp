#include "data/tokens/text_encoder.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <limits>
#include <utility>

#include "base/digest.h"
#include "base/error.h"
#include "base/wording.h"
#include "data/tokens/row_cutting.h"
#include "data/tokens/special_ids.h"
#include "text/tokenizer_class.h"

namespace tightfit {

uint64_t digest_of_tokenizer(const Path& folder) {
  Digest digest;
  std::vector<std::byte> block(size_t{1} << 16U);
  for (const Path& path : tokenizer_files_in(folder)) {
    InputFile file(path);
    digest.add(path.filename().string());
    digest.add_number(file.size());
    for (uint64_t offset = 0; offset < file.size(); offset += block.size()) {
      const auto part = std::span(block).first(std::min<uint64_t>(block.size(), file.size() - offset));
      file.read_at(offset, part);
      digest.add_bytes(part);
    }
  }
  // These keys choose the tokenizer's class, which builds much of the pipeline.
  const JsonFields config = text::load_optional(folder / "config.json");
  for (const std::string_view key : {"model_type", "tokenizer_class"}) digest.add(config.json()[key].dump());
  return digest.value();
}

std::string_view name_of(Truncate part) {
  if (part == Truncate::windows) return "windows";
  return part == Truncate::head ? "head" : part == Truncate::tail ? "tail" : "both";
}

Truncate truncation_named(std::string_view name) {
  if (name.empty() || name == "head") return Truncate::head;
  if (name == "tail") return Truncate::tail;
  if (name == "both") return Truncate::both;
  if (name == "windows") return Truncate::windows;
  refuse("{} is not a value of --truncate.\nPass --truncate head, tail, both or windows.", in_quotes(name));
}

void check_length(int64_t max_length, ModelLimits limits) {
  if (max_length < 1) refuse("--max-length: a model needs a limit.\nPass a --max-length of up to {}.", limits.length);
  if (max_length > limits.length) {
    refuse(
        "--max-length: {} is impossible, as this model takes rows of up to {} tokens.\nPass --max-length {} or less.",
        max_length, limits.length, limits.length);
  }
}

TextEncoder::TextEncoder(const Path& folder, const EncodeOptions& options, std::optional<ModelLimits> limits,
                         int threads, Prompting prompting, Symmetry symmetry)
    : folder_(folder),
      files_digest_(digest_of_tokenizer(folder)),
      tokenizer_(folder),
      options_(options),
      limits_(limits),
      threads_(threads),
      prompts_(tokenizer_, options, std::move(prompting)),
      symmetry_(symmetry) {
  if (gives_two_forms() && cuts_into_windows())
    refuse("--truncate windows: does not go with --augment.\nPass --truncate head, tail or both.");
  if (limits) check_length(options.max_length, *limits);
  check_room(false);
}

int64_t TextEncoder::id_limit() const {
  return std::max<int64_t>(tokenizer_.vocabulary_size(), limits_ ? limits_->blank_id + 1 : 0);
}

std::optional<uint64_t> TextEncoder::digest() const {
  if (digest_of_tokenizer(folder_) != files_digest_) return std::nullopt;
  Digest digest;
  digest.add_number(files_digest_);
  digest.add_number(static_cast<uint64_t>(options_.max_length));
  digest.add_number(static_cast<uint64_t>(options_.truncate));
  digest.add_number(static_cast<uint64_t>(options_.kmer));
  digest.add(json_of(prompts_.prompting().chat).dump());
  digest.add_number(prompts_.prompting().merges_fields ? 1 : 0);
  // A smaller vocabulary may refuse what a larger one has cached.
  if (limits_) digest.add_number(static_cast<uint64_t>(limits_->vocabulary_size));
  if (limits_) digest.add_number(static_cast<uint64_t>(limits_->blank_id));
  return digest.value();
}

void TextEncoder::check_room(bool pair) const {
  const int64_t special = tokenizer_.special_tokens(pair);
  const int64_t least = special + (pair ? 2 : 1);
  if (options_.max_length != 0 && options_.max_length < least) {
    refuse("--max-length: {} leaves no room for {} beside the {}.\nPass --max-length {} or more.", options_.max_length,
           pair ? "two texts" : "text", counted(special, "special token"), least);
  }
}

Encoding TextEncoder::encode(const TextRow& row, const std::function<std::string()>& place) const {
  if (row.second) check_room(true);
  Encoding encoding = tokenizer_.encode(row, options_);
  fit_to_model(encoding, place);
  return encoding;
}

std::vector<Encoding> TextEncoder::encode_in_windows(std::string_view text,
                                                     const std::function<std::string()>& place) const {
  const int64_t length = options_.max_length != 0 ? options_.max_length : std::numeric_limits<int32_t>::max();
  std::vector<Encoding> windows = tokenizer_.encode_in_windows(text, length, options_.kmer);
  for (Encoding& window : windows) fit_to_model(window, place);
  return windows;
}

EncodedRow TextEncoder::encode(const RowChunk& chunk, size_t row, const std::function<std::string()>& place) const {
  const TextRow text = chunk.text(row);
  if (gives_two_forms()) return encode_both_forms(text, place);
  const bool is_prompt = prompts_.applies_to(chunk, row);
  if (!is_prompt && !chunk.tag_unit && chunk.choices.empty() && !cuts_into_windows()) {
    EncodedRow encoded;
    encoded.sequences.push_back(encode(text, place));
    return encoded;
  }
  if (text.second || !chunk.choices.empty()) check_room(true);
  if (chunk.tag_unit && options_.truncate == Truncate::both)
    refuse(
        "--truncate both: would join the two ends of a text that is tagged.\nLeave it out, so that all of it is read "
        "in windows.");
  if (!chunk.choices.empty() && cuts_into_windows())
    refuse("--truncate windows: does not go with --choices.\nPass --truncate head, tail or both.");
  const RowCutter cutter = {tokenizer_, options_};
  EncodedRow encoded = is_prompt ? prompts_.encode(chunk, row)
                       : chunk.tag_unit
                           ? cutter.tagged(text, *chunk.tag_unit, chunk.tagged.empty() ? nullptr : &chunk.tagged[row])
                       : chunk.choices.empty() ? cutter.in_windows(text)
                                               : cutter.with_choices(chunk, row);
  for (size_t number = 0; number < encoded.sequences.size(); ++number) {
    if (chunk.choices.empty() || !chunk.choices[number][row].empty()) fit_to_model(encoded.sequences[number], place);
  }
  return encoded;
}

std::vector<EncodedRow> TextEncoder::encode(const RowChunk& chunk,
                                            const std::function<std::string(size_t)>& place) const {
  std::vector<EncodedRow> rows(chunk.first.size());
  // Rows are taken one at a time, because their lengths differ widely.
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t row = next++; row < rows.size(); row = next++)
      rows[row] = encode(chunk, row, [&] { return place(row); });
  };
  std::vector<std::future<void>> helpers;
  for (int64_t i = 1; i < std::min<int64_t>(threads_, std::ssize(rows)); ++i)
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return rows;
}

EncodedRow TextEncoder::encode_both_forms(const TextRow& row, const std::function<std::string()>& place) const {
  if (symmetry_ == Symmetry::swap) {
    if (!row.second) refuse("--augment swap: needs two texts in each row.\nName both columns with --text.");
    return {{encode(row, place), encode({*row.second, row.first}, place)}};
  }
  const std::string first = reverse_complement(row.first, place);
  const std::optional<std::string> second =
      row.second ? std::optional(reverse_complement(*row.second, place)) : std::nullopt;
  return {{encode(row, place), encode({first, second}, place)}};
}

void TextEncoder::fit_to_model(Encoding& encoding, const std::function<std::string()>& place) const {
  if (!limits_) return;
  if (encoding.ids.empty()) encoding = {.ids = {limits_->blank_id}, .second_segment = 1};
  if (const int32_t id = std::ranges::max(encoding.ids); id >= limits_->vocabulary_size) {
    refuse(
        "{}: the tokenizer gives id {}, and the model has embeddings for only {} ids.\n"
        "Use the model's own tokenizer, or resize its embeddings.",
        place(), id, limits_->vocabulary_size);
  }
}

size_t TextEncoder::bytes_to_load(const Path& folder) {
  // These factors are bytes of memory for each byte of the files. Parsing the JSON takes the most.
  constexpr size_t kTokenizerFactor = 10;
  // A SentencePiece model is denser, and its merges are derived from it.
  constexpr size_t kSentencePieceFactor = 16;
  // vocab.json with merges.txt is denser too, and vocab.txt may have a token in every three bytes.
  constexpr size_t kBpeFilesFactor = 16;
  constexpr size_t kWordListFactor = 32;
  const auto size_of = [&](const Path& name) {
    std::error_code error;
    const size_t size = file_size(folder / name, error);
    return error ? 0 : size;
  };
  const Path name = tokenizer_file_of(folder).value_or(Path()).filename();
  if (name == "tokenizer.json") return kTokenizerFactor * size_of(name);
  if (name.extension() == ".model") return kSentencePieceFactor * size_of(name);
  return kBpeFilesFactor * (size_of("vocab.json") + size_of("merges.txt")) + kWordListFactor * size_of("vocab.txt");
}

}  // namespace tightfit
