#include "next_command.h"

#include <algorithm>
#include <initializer_list>

#include "tightfit/messages.h"

namespace tightfit::cli {
namespace {

using Words = std::vector<std::string>;

// Gives the user's own command, without the `dropped` flags and their values, and then the `added` words.
Words again(std::string_view command, std::span<const std::string> flags,
            std::initializer_list<std::string_view> dropped, std::initializer_list<std::string> added) {
  Words words = {"tightfit", std::string(command)};
  bool is_dropping = false;
  for (const std::string& word : flags) {
    if (word.starts_with("--")) is_dropping = std::ranges::count(dropped, word.substr(0, word.find('='))) > 0;
    // A shell's <(...) has ended with the command.
    if (!is_dropping) words.push_back(word.starts_with("/dev/fd/") ? "FILE" : shell_word(word));
  }
  words.insert(words.end(), added);
  return words;
}

}  // namespace

Words next_command(std::string_view command, std::span<const std::string> flags, const TrainOptions& options,
                   const TrainResult& result) {
  const RunEnding& ending = result.ending;
  if (!result.finished) {
    // Without a checkpoint the fold begins again, and would be stopped at the same place.
    const std::string_view limit = options.checkpointing.no_checkpoint ? "--max-time" : "--resume";
    return again(command, flags, {"--overwrite", "--resume", limit}, {"--resume"});
  }
  if (ending.fold_left) {
    return again(command, flags, {"--overwrite", "--resume", "--fold"},
                 {"--fold", std::to_string(*ending.fold_left), "--resume"});
  }
  if (!ending.has_model) {
    return again(command, flags, {"--overwrite", "--resume", "--resume-from", "--fold", "--export"},
                 {"--export", "model", "--overwrite"});
  }
  const std::string folder = shell_path(ending.folder);
  if (options.pretraining.enabled)
    return {"tightfit train", "--model", folder, "--train FILE", "--text COL", "--label COL", "--out DIR"};
  if (ending.texts_per_row == 1) return {"tightfit predict", "--model", folder, R"("some text")"};
  if (ending.texts_per_row == 2) return {"tightfit predict", "--model", folder, R"("first text")", R"("second text")"};
  return {"tightfit predict", "--model", folder, "--data FILE", "--out predictions.csv"};
}

}  // namespace tightfit::cli
