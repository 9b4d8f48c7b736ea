#include "next_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <vector>

#include "tightfit/messages.h"

namespace tightfit::cli {
namespace {

// Gives the user's own command, without the `dropped` flags and their values, and then the `added` words.
std::string again(std::string_view command, std::span<const std::string> flags,
                  std::initializer_list<std::string_view> dropped, std::initializer_list<std::string> added) {
  std::vector<std::string> words = {"tightfit", std::string(command)};
  bool is_dropping = false;
  for (const std::string& word : flags) {
    if (word.starts_with("--")) is_dropping = std::ranges::count(dropped, word.substr(0, word.find('='))) > 0;
    if (!is_dropping) words.push_back(word);
  }
  words.insert(words.end(), added);
  return shell_command(words);
}

std::string_view what_to_predict(int64_t texts_per_row) {
  if (texts_per_row == 1) return R"("some text")";
  return texts_per_row == 2 ? R"("first text" "second text")" : "--data FILE --out predictions.csv";
}

}  // namespace

std::string next_command(std::string_view command, std::span<const std::string> flags, const TrainOptions& options,
                         const TrainResult& result) {
  const RunEnding& ending = result.ending;
  if (!result.finished) return again(command, flags, {"--overwrite", "--resume"}, {"--resume"});
  if (ending.fold_left) {
    return again(command, flags, {"--overwrite", "--resume", "--fold"},
                 {"--fold", std::to_string(*ending.fold_left), "--resume"});
  }
  if (!ending.has_model) {
    return again(command, flags, {"--overwrite", "--resume", "--resume-from", "--fold", "--export"},
                 {"--export", "model", "--overwrite"});
  }
  const std::string folder =
      shell_command(std::array{ending.folder.starts_with('-') ? "./" + ending.folder : ending.folder});
  if (options.pretraining.enabled)
    return fmt::format("tightfit train --model {} --train FILE --text COL --label COL --out DIR", folder);
  return fmt::format("tightfit predict --model {} {}", folder, what_to_predict(ending.texts_per_row));
}

}  // namespace tightfit::cli
