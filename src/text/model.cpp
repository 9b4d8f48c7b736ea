#include "text/model.h"

#include <algorithm>

#include "base/error.h"
#include "text/component.h"

namespace tightfit::text {
namespace {

std::vector<Trie::Entry> entries_of(const ModelTables& tables) {
  std::vector<Trie::Entry> entries;
  entries.reserve(tables.ids.size());
  for (size_t i = 0; i < tables.ids.size(); ++i) entries.push_back({tables.tokens[i], tables.ids[i]});
  return entries;
}

}  // namespace

Vocabulary::Vocabulary(const ModelTables& tables)
    : trie_(entries_of(tables)),
      count_(static_cast<int32_t>(tables.ids.size())),
      largest_id_(std::ranges::max(tables.ids)) {
  for (size_t byte = 0; byte < byte_ids_.size(); ++byte) byte_ids_[byte] = find(fmt::format("<0x{:02X}>", byte));
}

bool Vocabulary::append_bytes(std::string_view text, Ids& ids) const {
  const auto id_of = [&](char byte) { return byte_ids_[static_cast<unsigned char>(byte)]; };
  if (std::ranges::find(text, kNoToken, id_of) != text.end()) return false;
  for (const char byte : text) ids.push_back(id_of(byte));
  return true;
}

std::unique_ptr<Model> make_model(const JsonFields& config, const Vocabulary& vocabulary, const ModelTables& tables) {
  const std::string type = required_text(config, "type");
  if (type == "WordPiece") return make_wordpiece(config, vocabulary);
  if (type == "BPE") return make_bpe(config, vocabulary, tables.merges);
  if (type == "Unigram") return make_unigram(config, vocabulary, tables.scores);
  refuse_unsupported(config.place(), type, "WordPiece, BPE or Unigram");
}

}  // namespace tightfit::text
