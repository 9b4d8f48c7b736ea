// Byte-pair encoding: start from characters, and keep merging the neighbours whose merge was learnt first.
#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <utility>

#include "base/error.h"
#include "text/component.h"
#include "text/model.h"
#include "text/unicode.h"

namespace tightfit::text {
namespace {

struct Merge {
  int32_t left = kNoToken;
  int32_t right = kNoToken;
  int32_t result = kNoToken;
  uint32_t rank = 0;
};

// Open addressing, at most half full.
class MergeTable {
 public:
  explicit MergeTable(size_t count) : slots_(std::bit_ceil(2 * count + 1)) {}

  void insert(const Merge& merge) { slots_[slot_of(merge.left, merge.right)] = merge; }
  // Its result is kNoToken when the two do not merge.
  const Merge& find(int32_t left, int32_t right) const { return slots_[slot_of(left, right)]; }

 private:
  size_t slot_of(int32_t left, int32_t right) const {
    const uint64_t pair = static_cast<uint64_t>(left) << 32U | static_cast<uint32_t>(right);
    for (size_t probe = (pair * 0x9e3779b97f4a7c15U) >> 36U;; ++probe) {
      const size_t slot = probe & (slots_.size() - 1);
      const Merge& merge = slots_[slot];
      if (merge.result == kNoToken || (merge.left == left && merge.right == right)) return slot;
    }
  }

  std::vector<Merge> slots_;
};

// Merges in place and gives the new length. A heap over a linked list takes O(n log n) on a word of any length.
size_t apply_merges(const MergeTable& merges, std::span<int32_t> tokens) {
  struct Link {
    uint32_t previous, next;  // past the end when there is none
  };
  const auto count = static_cast<uint32_t>(tokens.size());
  std::vector<Link> links(count);
  std::vector<uint64_t> heap;  // rank, then position: of equal merges the leftmost goes first
  heap.reserve(count);
  const auto merge_at = [&](uint32_t position) -> const Merge* {
    if (position >= count || tokens[position] == kNoToken || links[position].next >= count) return nullptr;
    const Merge& merge = merges.find(tokens[position], tokens[links[position].next]);
    return merge.result == kNoToken ? nullptr : &merge;
  };
  const auto offer = [&](uint32_t position) {
    if (const Merge* merge = merge_at(position)) {
      heap.push_back(uint64_t{merge->rank} << 32U | position);
      std::ranges::push_heap(heap, std::greater{});
    }
  };

  for (uint32_t i = 0; i < count; ++i) {
    links[i] = {i - 1, i + 1};
    offer(i);
  }
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, std::greater{});
    const uint64_t best = heap.back();
    heap.pop_back();
    const auto position = static_cast<uint32_t>(best);
    const Merge* merge = merge_at(position);
    if (merge == nullptr || merge->rank != best >> 32U) continue;  // a neighbour has merged since

    Link& link = links[position];
    tokens[position] = merge->result;
    tokens[link.next] = kNoToken;
    link.next = links[link.next].next;
    if (link.next < count) links[link.next].previous = position;
    offer(link.previous);
    offer(position);
  }
  return tokens.size() - std::ranges::remove(tokens, kNoToken).size();
}

class Bpe final : public Model {
 public:
  Bpe(const JsonFields& config, const Vocabulary& vocabulary, const StringList& merges)
      : vocabulary_(vocabulary),
        merges_(merges.size() / 2),
        prefix_(config.text("continuing_subword_prefix", "")),
        suffix_(config.text("end_of_word_suffix", "")),
        fuse_unknown_(config.flag("fuse_unk", false)),
        byte_fallback_(config.flag("byte_fallback", false)),
        ignore_merges_(config.flag("ignore_merges", false)) {
    if (config.number("dropout", 0) != 0) refuse_unsupported(config.place(), "dropout", "BPE without dropout");
    const auto id_of = [&](std::string_view token) {
      const int32_t id = vocabulary.find(token);
      if (id == kNoToken)
        refuse_damaged(config.place(), fmt::format("{:?} is used, but is not in the vocabulary", token));
      return id;
    };
    if (config.has("unk_token")) unknown_ = id_of(config.text("unk_token", ""));
    for (size_t i = 0; i < merges.size(); i += 2) {
      const std::string_view right = merges[i + 1];
      const std::string joined = std::string(merges[i]).append(right.substr(std::min(prefix_.size(), right.size())));
      merges_.insert({id_of(merges[i]), id_of(right), id_of(joined), static_cast<uint32_t>(i / 2)});
    }
  }

  int32_t unknown_id() const override { return unknown_; }

  void tokenize(std::string_view word, Ids& ids) const override {
    if (const int32_t whole = ignore_merges_ ? vocabulary_.find(word) : kNoToken; whole != kNoToken) {
      ids.push_back(whole);
      return;
    }
    const size_t first = ids.size();
    append_characters(word, ids);
    const std::span<int32_t> tokens = std::span(ids).subspan(first);
    if (tokens.size() >= std::numeric_limits<uint32_t>::max()) {
      refuse("A word of {} bytes is too long to tokenize.\nCut the text into several rows.", word.size());
    }
    if (tokens.size() > 1) ids.resize(first + apply_merges(merges_, tokens));
  }

 private:
  void append_characters(std::string_view word, Ids& ids) const {
    std::string decorated;
    // An unknown is held back to be fused. As in `tokenizers`, byte tokens overtake it.
    bool unknown_waits = false;
    for (size_t start = 0, end = 0; start < word.size(); start = end) {
      end = start + character_bytes(word[start]);
      std::string_view character = word.substr(start, end - start);
      if (!prefix_.empty() || !suffix_.empty()) {
        decorated.assign(start > 0 ? prefix_ : "").append(character).append(end == word.size() ? suffix_ : "");
        character = decorated;
      }
      if (const int32_t id = vocabulary_.find(character); id != kNoToken) {
        if (std::exchange(unknown_waits, false)) ids.push_back(unknown_);
        ids.push_back(id);
      } else if (!(byte_fallback_ && vocabulary_.append_bytes(character, ids)) && unknown_ != kNoToken) {
        if (std::exchange(unknown_waits, true) && !fuse_unknown_) ids.push_back(unknown_);
      }
    }
    if (unknown_waits) ids.push_back(unknown_);
  }

  const Vocabulary& vocabulary_;
  MergeTable merges_;
  std::string prefix_;
  std::string suffix_;
  bool fuse_unknown_;
  bool byte_fallback_;
  bool ignore_merges_;
  int32_t unknown_ = kNoToken;
};

}  // namespace

std::unique_ptr<Model> make_bpe(const JsonFields& config, const Vocabulary& vocabulary, const StringList& merges) {
  return std::make_unique<Bpe>(config, vocabulary, merges);
}

}  // namespace tightfit::text
