// Adds the tokens of --add-tokens to a copy of the model's tokenizer.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/temporary_folder.h"
#include "text/new_tokens.h"

namespace tightfit {

class GrownTokenizer {
 public:
  // A token that is only escapes such as \n stands for those characters, which are hard to type in a shell.
  GrownTokenizer(const Path& source, std::span<const std::string> tokens);

  // Holds the tokenizer's files while this lives.
  const Path& folder() const { return folder_.path(); }
  // Returns those that the tokenizer lacked, in the order of their ids.
  const std::vector<NewToken>& new_tokens() const { return new_tokens_; }

 private:
  TemporaryFolder folder_{"--add-tokens"};
  std::vector<NewToken> new_tokens_;
};

}  // namespace tightfit
