// Shows tests/python/text what no command prints. It reads lines of JSON, each a string, and writes lines of JSON.
//   locate FOLDER            for each text its ids, ranges and starts of words, and the ids that `tokenize` gives
//   memory FOLDER            for the first text, the most bytes of memory that `locate` takes
//   add FOLDER DESTINATION   the id and the pieces of each new token
//   export FOLDER DESTINATION, and pad FOLDER DESTINATION, which pads with the last candidate
#include <iostream>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/system.h"
#include "text/new_tokens.h"
#include "text/pad_tokens.h"
#include "text/tokenizer.h"

namespace tightfit {
namespace {

template <class Values>
Json array_of(const Values& values) {
  return Json::Array(values.begin(), values.end());
}

void print_located(const Tokenizer& tokenizer, const std::string& text) {
  const LocatedTokens tokens = tokenizer.locate(text, {});
  Json::Array ranges;
  for (const TextRange range : tokens.ranges) ranges.emplace_back(Json::Array{range.start, range.end});
  const Json report = Json::Object{{"ids", array_of(tokens.ids)},
                                   {"ranges", ranges},
                                   {"starts_word", array_of(tokens.starts_word)},
                                   {"plain_ids", array_of(tokenizer.tokenize(text, {}))}};
  std::cout << report.dump() << '\n';
}

void run_probe(const std::vector<std::string>& arguments, const std::vector<std::string>& texts) {
  const std::string& mode = arguments.at(0);
  const Path folder = arguments.at(1);
  if (mode == "locate") {
    const Tokenizer tokenizer(folder);
    for (const std::string& text : texts) print_located(tokenizer, text);
  } else if (mode == "memory") {
    const Tokenizer tokenizer(folder);
    const size_t before = resident_bytes();
    tokenizer.locate(texts.at(0), {});
    std::cout << peak_resident_bytes() - before << '\n';
  } else if (mode == "add") {
    for (const NewToken& token : export_with_new_tokens(folder, arguments.at(2), texts))
      std::cout << Json(Json::Array{token.id, array_of(token.pieces)}).dump() << '\n';
  } else if (mode == "pad") {
    const PadTokens tokens(folder);
    tokens.export_with(tokens.candidates().back(), arguments.at(2));
  } else {
    export_tokenizer(folder, arguments.at(2));
  }
}

}  // namespace
}  // namespace tightfit

int main(int count, char** words) {
  std::ios::sync_with_stdio(false);
  std::vector<std::string> texts;
  for (std::string line; std::getline(std::cin, line);)
    texts.push_back(*tightfit::Json::parse(line, "a line").get_if<std::string>());
  tightfit::run_probe({words + 1, words + count}, texts);
}
