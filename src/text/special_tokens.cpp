#include "text/special_tokens.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "base/error.h"
#include "text/component.h"
#include "text/tokenizer_class.h"

namespace tightfit::text {
namespace {

const Json::Object& members_of(const JsonFields& fields) { return *fields.json().get_if<Json::Object>(); }

AddedToken special_token(const Json& value, const std::string& place) {
  if (value.is_null()) return {};
  if (const auto* content = value.get_if<std::string>()) return {.content = *content, .special = true};
  return read_added_token({value, place}, true);
}

}  // namespace

SpecialTokens::SpecialTokens(const Path& folder, const JsonFields& config, const DefaultTokens& defaults) {
  for (size_t i = 0; i < kTokenRoles.size(); ++i) {
    by_role_.emplace_back(kTokenRoles[i], AddedToken{.content = std::string(defaults[i]), .special = true});
  }
  read(config);
  if (!config.has("added_tokens_decoder")) read(load_optional(folder / "special_tokens_map.json"));
}

void SpecialTokens::read(const JsonFields& source) {
  for (const auto& [key, value] : members_of(source)) {
    const std::string place = fmt::format("{}, {:?}", source.place(), key);
    const auto role = std::ranges::find(by_role_, key, &std::pair<std::string, AddedToken>::first);
    if (role != by_role_.end()) {
      role->second = special_token(value, place);
    } else if (key.ends_with("_token") && value.get_if<std::string>() != nullptr) {
      by_role_.emplace_back(key, special_token(value, place));
    } else if (key == "extra_special_tokens" || key == "additional_special_tokens") {
      if (const auto* named = value.get_if<Json::Object>()) {
        for (const auto& member : *named) extras_.push_back(special_token(member.second, place));
      } else {
        for (const Json& item : list_at(source, key)) extras_.push_back(special_token(item, place));
      }
    }
  }
}

std::string SpecialTokens::content(std::string_view role) const {
  const auto found = std::ranges::find(by_role_, role, &std::pair<std::string, AddedToken>::first);
  return found == by_role_.end() ? "" : found->second.content;
}

void SpecialTokens::add_missing_to(std::vector<AddedToken>& tokens) const {
  std::set<std::string> present;
  for (const AddedToken& token : tokens) present.insert(token.content);
  const auto add = [&](const AddedToken& token) {
    if (present.insert(token.content).second) tokens.push_back(token);
  };
  for (const auto& role : by_role_) add(role.second);
  std::ranges::for_each(extras_, add);
}

std::set<std::string> SpecialTokens::contents() const {
  std::set<std::string> named;
  for (const auto& role : by_role_) named.insert(role.second.content);
  for (const AddedToken& token : extras_) named.insert(token.content);
  return named;
}

void SpecialTokens::clear_flags_in(std::vector<AddedToken>& tokens) const {
  const std::set<std::string> named = contents();
  for (AddedToken& token : tokens) {
    if (named.contains(token.content)) token = {.content = token.content, .special = true};
  }
}

void add_configured_tokens(const Path& folder, const JsonFields& config, const JsonFields& stored,
                           const SpecialTokens& special, std::vector<AddedToken>& tokens) {
  // The ids in the files only give the order. The tokens are numbered afresh.
  std::map<int64_t, AddedToken> by_id;
  if (config.has("added_tokens_decoder")) {
    const JsonFields decoder = object_at(config, "added_tokens_decoder");
    for (const auto& [key, token] : members_of(decoder)) {
      int64_t id = 0;
      const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
      if (error != std::errc{} || end != key.data() + key.size()) {
        refuse_damaged(decoder.place(), fmt::format("{:?} is not a token id", key));
      }
      by_id[id] = read_added_token({token, decoder.place()});
    }
  } else {
    const JsonFields oldest = load_optional(folder / "added_tokens.json");
    const std::set<std::string> named = special.contents();
    for (const auto& [content, id] : members_of(oldest)) {
      const bool is_special = named.contains(content);
      by_id[token_id(id, oldest.place())] = {.content = content, .special = is_special, .normalized = !is_special};
    }
    for (const JsonFields& token : objects_at(stored, "added_tokens")) {
      by_id[token_id(token.json()["id"], token.place())] = read_added_token(token);
    }
  }
  for (auto& entry : by_id) tokens.push_back(std::move(entry.second));
}

}  // namespace tightfit::text
