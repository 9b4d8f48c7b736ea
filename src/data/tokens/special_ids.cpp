#include "data/tokens/special_ids.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>

#include "base/error.h"
#include "base/json.h"
#include "base/system.h"

namespace tightfit {
namespace {

constexpr auto kTokenizerFiles = std::to_array<std::string_view>(
    {"tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "vocab.txt",
     "vocab.json", "merges.txt", "sentencepiece.bpe.model", "spiece.model", "spm.model", "tokenizer.model"});

Json load_if_present(const Path& path) { return exists(path) ? Json::load(path) : Json(); }

// A special token's id is the one id that it adds to the encoding of an empty text.
std::optional<int32_t> id_of_special_token(const Tokenizer& tokenizer, std::string_view token) {
  const std::vector<int32_t> frame = tokenizer.encode(TextRow{""}, {}).ids;
  const std::vector<int32_t> ids = tokenizer.encode(TextRow{token}, {}).ids;
  if (ids.size() != frame.size() + 1) return std::nullopt;
  return *std::ranges::mismatch(ids, frame).in1;
}

std::optional<int32_t> pad_id_in(const Json& config) {
  const std::vector<int32_t> ids = ids_at(config, "pad_token_id");
  return ids.empty() ? std::nullopt : std::optional(ids.front());
}

SpecialIds ids_of_tokenizer(const Path& folder) {
  const Tokenizer tokenizer(folder);
  const std::vector<int32_t> frame = tokenizer.encode(TextRow{""}, {}).ids;
  SpecialIds found = {find_pad_id(tokenizer, folder), {frame.begin(), frame.end()}, true};
  if (const std::vector<int32_t> framed = tokenizer.encode(TextRow{"a"}, {}).ids; !frame.empty()) {
    if (framed.front() == frame.front()) found.opening = frame.front();
    if (framed.back() == frame.back()) found.closing = frame.back();
  }
  for (const std::string_view role : {"bos_token", "eos_token"}) {
    if (const auto id = tokenizer.id_of_role(role)) found.ends.push_back(*id);
  }
  return found;
}

}  // namespace

SpecialIds find_special_ids(const Path& tokenizer_folder, const Path& model_folder, std::optional<int64_t> pad_id) {
  SpecialIds found;
  try {
    found = ids_of_tokenizer(tokenizer_folder);
  } catch (const InputError& error) {
    if (tokenizer_folder != model_folder) throw;
    const std::string_view message = error.what();
    if (!tokenizer_files_in(tokenizer_folder).empty()) {
      found.note = fmt::format("{} Token ids need no tokenizer, so the config gives the special ids.",
                               message.substr(0, message.find('\n')));
    }
  }
  release_free_memory();

  const Json config = load_if_present(model_folder / "config.json");
  found.pad_is_given = pad_id.has_value();
  if (pad_id) found.pad = pad_id;
  if (!found.pad) found.pad = pad_id_in(config);
  for (const std::string_view key : {"bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"}) {
    for (const int32_t id : ids_at(config, key)) found.ends.push_back(id);
  }
  return found;
}

std::optional<int32_t> find_pad_id(const Tokenizer& tokenizer, const Path& folder) {
  if (const auto id = tokenizer.id_of_role("pad_token")) return id;
  // Older folders leave the name to the tokenizer's class, which may be one that is not known here.
  for (const std::string_view name : {"[PAD]", "<pad>"}) {
    if (const auto id = id_of_special_token(tokenizer, name)) return id;
  }
  return pad_id_in(load_if_present(folder / "config.json"));
}

std::vector<int32_t> ids_at(const Json& config, std::string_view key) {
  const auto* list = config[key].get_if<Json::Array>();
  std::vector<int32_t> ids;
  for (const Json& item : list != nullptr ? *list : Json::Array{config[key]}) {
    const auto* id = item.get_if<int64_t>();
    if (id != nullptr && *id >= 0 && *id <= std::numeric_limits<int32_t>::max())
      ids.push_back(static_cast<int32_t>(*id));
  }
  return ids;
}

std::vector<Path> tokenizer_files_in(const Path& folder) {
  std::vector<Path> files;
  for (const std::string_view name : kTokenizerFiles) {
    if (std::error_code ignored; is_regular_file(folder / name, ignored)) files.push_back(folder / name);
  }
  return files;
}

}  // namespace tightfit
