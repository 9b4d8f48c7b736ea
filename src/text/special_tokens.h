// Which tokens Transformers adds to a vocabulary. Three generations of files describe them.
#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"
#include "text/added_tokens.h"

namespace tightfit::text {

inline constexpr std::array<std::string_view, 7> kTokenRoles{"bos_token", "eos_token", "unk_token", "sep_token",
                                                             "pad_token", "cls_token", "mask_token"};
inline constexpr size_t kPadRole = 4;
// A class's token for each of those roles, or nothing.
using DefaultTokens = std::array<std::string_view, kTokenRoles.size()>;

// The tokens that a folder's configuration names, by role or in a list of extras.
class SpecialTokens {
 public:
  SpecialTokens(const Path& folder, const JsonFields& config, const DefaultTokens& defaults);

  // Empty when no token has the role.
  std::string content(std::string_view role) const;
  const std::vector<std::pair<std::string, AddedToken>>& by_role() const { return by_role_; }
  std::set<std::string> contents() const;
  void add_missing_to(std::vector<AddedToken>& tokens) const;
  // Makes each of these tokens special and no more: it strips nothing, and is sought in the raw text.
  void clear_flags_in(std::vector<AddedToken>& tokens) const;

 private:
  void read(const JsonFields& source);

  std::vector<std::pair<std::string, AddedToken>> by_role_;
  std::vector<AddedToken> extras_;
};

// Appends the config's "added_tokens_decoder" or, without one, the tokens of added_tokens.json and tokenizer.json.
void add_configured_tokens(const Path& folder, const JsonFields& config, const JsonFields& stored,
                           const SpecialTokens& special, std::vector<AddedToken>& tokens);

}  // namespace tightfit::text
