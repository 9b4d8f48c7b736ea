#include "data/text_encoder.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit {

Truncate truncation_named(std::string_view name) {
  if (name.empty() || name == "head") return Truncate::head;
  if (name == "tail") return Truncate::tail;
  if (name == "both") return Truncate::both;
  refuse("{} is no way to truncate.\nPass --truncate head, tail or both.", in_quotes(name));
}

void check_length(int64_t max_length, ModelLimits limits) {
  if (max_length < 1) refuse("--max-length: a model needs a limit.\nPass a --max-length of up to {}.", limits.length);
  if (max_length > limits.length) {
    refuse(
        "--max-length: {} is impossible, as this model takes rows of up to {} tokens.\nPass --max-length {} or less.",
        max_length, limits.length, limits.length);
  }
}

TextEncoder::TextEncoder(const Path& folder, EncodeOptions options, std::optional<ModelLimits> limits, int threads)
    : tokenizer_(folder), options_(options), limits_(limits), threads_(threads) {
  if (limits) check_length(options.max_length, *limits);
  check_room(false);
}

void TextEncoder::check_room(bool pair) const {
  const int64_t special = tokenizer_.special_tokens(pair);
  const int64_t least = special + (pair ? 2 : 1);
  if (options_.max_length != 0 && options_.max_length < least) {
    refuse("--max-length: {} leaves no room for {} beside the {}.\nPass --max-length {} or more.", options_.max_length,
           pair ? "two texts" : "text", counted(special, "special token"), least);
  }
}

std::vector<Encoding> TextEncoder::encode(std::span<const TextRow> rows,
                                          const std::function<std::string(size_t)>& place) const {
  if (!rows.empty() && rows.front().second) check_room(true);
  std::vector<Encoding> encodings = tokenizer_.encode(rows, options_, threads_);
  if (!limits_) return encodings;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (encodings[row].ids.empty()) encodings[row] = {.ids = {limits_->blank_id}, .second_segment = 1};
    if (const int32_t id = std::ranges::max(encodings[row].ids); id >= limits_->vocabulary_size) {
      refuse(
          "{}: the tokenizer gives id {}, and the model has embeddings for only {} ids.\n"
          "Use the model's own tokenizer, or resize its embeddings.",
          place(row), id, limits_->vocabulary_size);
    }
  }
  return encodings;
}

}  // namespace tightfit
