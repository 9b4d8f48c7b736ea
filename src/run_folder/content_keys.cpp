#include "run_folder/content_keys.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace tightfit {
namespace {

// The phrases were "the held-out rows", "--train", "the texts of --train, or their tokenizer,", "the labels or weights
// of --train", "the ids of --train", and "the weights or config of --model" with or without "fold 2 of".
std::string key_of_phrase(const std::string& phrase) {
  const auto word_at = [&](size_t start) {
    return start < phrase.size() ? phrase.substr(start, phrase.find_first_of(" ,", start) - start) : "";
  };
  const size_t flag = phrase.find("--");
  if (flag == std::string::npos) return "folds";
  const std::string input = word_at(flag + 2);
  if (input != "model") return input + "." + (flag == 0 ? "rows" : word_at(phrase.find(' ') + 1));
  const std::string fold = word_at(phrase.find_first_of("0123456789"));
  return fold.empty() ? input : input + "." + fold;
}

}  // namespace

Json::Object contents_in(const JsonFields& header) {
  const int64_t format = header.integer("format", 1);
  if (format > kRecordFormat)
    refuse("{}: was written by a later version of tightfit.\nUpgrade tightfit.", header.place());
  Json::Object contents = *header.object("contents").json().get_if<Json::Object>();
  for (auto& [key, digest] : contents) key = format == 1 ? key_of_phrase(key) : key;
  return contents;
}

std::string content_in_words(std::string_view key) {
  if (key == "folds") return "the held-out rows";
  if (key == "teacher") return "the models of --teacher";
  const std::string_view input = key.substr(0, key.find('.'));
  const std::string_view part = key.substr(std::min(key.size(), input.size() + 1));
  if (input == "model")
    return fmt::format("the weights or config of {}--model", part.empty() ? "" : fmt::format("fold {} of ", part));
  if (part == "rows") return fmt::format("--{}", input);
  if (part == "texts") return fmt::format("the texts of --{}, or their tokenizer,", input);
  return fmt::format("the {} of --{}", part == "labels" ? "labels or weights" : part, input);
}

}  // namespace tightfit
