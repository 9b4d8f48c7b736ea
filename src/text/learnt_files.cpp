#include "text/learnt_files.h"

#include <algorithm>
#include <string>
#include <utility>

#include "text/byte_level.h"
#include "text/export.h"
#include "text/tokenizer_writer.h"

namespace tightfit::text {
namespace {

using Object = Json::Object;
using RoleIds = std::array<int32_t, kLearntRoles.size()>;

// For each of kLearntRoles. No merge can spell one, since words are cut between signs and letters.
constexpr auto kTokens = std::to_array<std::string_view>({"<pad>", "<s>", "</s>", "<unk>", "<mask>"});
constexpr size_t kBos = 1;
constexpr size_t kEos = 2;
constexpr size_t kMask = 4;

int32_t next_free(int32_t id, const RoleIds& taken) {
  while (std::ranges::count(taken, id) > 0) ++id;
  return id;
}

RoleIds number_roles(const WantedIds& wanted, size_t size) {
  RoleIds ids{};
  ids.fill(kNoToken);
  for (size_t role = 0; role < ids.size(); ++role) {
    if (wanted[role] && std::cmp_less(*wanted[role], size) && std::ranges::count(ids, *wanted[role]) == 0)
      ids[role] = *wanted[role];
  }
  for (int32_t& id : ids) {
    if (id == kNoToken) id = next_free(0, ids);
  }
  return ids;
}

ModelTables tables_of(const LearntMerges& learnt, const RoleIds& special) {
  ModelTables tables;
  const auto append = [&](std::string_view token) {
    tables.tokens.push_back(token);
    tables.ids.push_back(next_free(tables.ids.empty() ? 0 : tables.ids.back() + 1, special));
  };
  for (size_t byte = 0; byte < kByteTokens; ++byte) append(spelled_bytes(std::string(1, static_cast<char>(byte))));
  for (const auto& [left, right] : learnt.merges) {
    tables.merges.push_back(tables.tokens[left]);
    tables.merges.push_back(tables.tokens[right]);
    append(std::string(tables.tokens[left]).append(tables.tokens[right]));
  }
  for (const std::string_view token : kTokens) tables.tokens.push_back(token);
  tables.ids.insert(tables.ids.end(), special.begin(), special.end());
  return tables;
}

// What RoBERTa's class builds, so that `tokenizers` alone gives the same ids.
Json components_of(const RoleIds& ids) {
  const Object byte_level{
      {"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", true}, {"use_regex", true}};
  return Object{{"pre_tokenizer", byte_level},
                {"post_processor", Object{{"type", "RobertaProcessing"},
                                          {"sep", Json::Array{kTokens[kEos], ids[kEos]}},
                                          {"cls", Json::Array{kTokens[kBos], ids[kBos]}},
                                          {"trim_offsets", true},
                                          {"add_prefix_space", false}}},
                {"decoder", byte_level},
                {"model", Object{{"type", "BPE"}}}};
}

}  // namespace

RoleIds write_learnt_files(const LearntMerges& learnt, const WantedIds& wanted, int64_t max_length,
                           const Path& folder) {
  const RoleIds ids = number_roles(wanted, vocabulary_size_of(learnt));
  Json config = Object{{"tokenizer_class", "RobertaTokenizer"},
                       {"add_prefix_space", false},
                       {"model_max_length", max_length},
                       {"cls_token", kTokens[kBos]},
                       {"sep_token", kTokens[kEos]}};
  AddedById added;
  for (size_t role = 0; role < ids.size(); ++role) {
    config.set(kLearntRoles[role], kTokens[role]);
    // A mask stands for a word with the space before it.
    added[ids[role]] = {.content = std::string(kTokens[role]), .special = true, .lstrip = role == kMask};
  }
  const SpecialTokens special(folder, {config, "the learnt tokenizer"}, {});
  name_tokens(added, special, config);
  write_tokenizer_file({{{components_of(ids), "the learnt tokenizer"}, special}, tables_of(learnt, ids)}, added,
                       folder / "tokenizer.json");
  write_file(folder / "tokenizer_config.json", config.dump(2) + "\n");
  return ids;
}

size_t bytes_to_write(const LearntMerges& learnt) {
  // A token is spelled in up to twice its bytes, as itself and as its merge, and has six numbers. Lists grow by
  // copying.
  return 3 * (4 * learnt.token_bytes + 6 * sizeof(uint32_t) * vocabulary_size_of(learnt));
}

}  // namespace tightfit::text
