#include "text/bpe_learning.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "base/system.h"
#include "text/byte_level.h"
#include "text/pattern.h"

namespace tightfit::text {
namespace {

constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

// The different words back to back, each once, in the order in which they first occur.
struct Words {
  std::string bytes;
  struct Word {
    uint32_t length;
    uint32_t count;
  };
  std::vector<Word> list;
  size_t text_bytes = 0;
  size_t peak_bytes = 0;
};

Words count_words(const std::vector<std::string>& texts) {
  // A string with its block of the heap; a word in the map and in the list, while they grow.
  constexpr size_t kBytesPerText = 64;
  constexpr size_t kBytesPerWord = 96;
  const Pattern pattern(kGpt2Words, "the byte-level pre-tokenizer");
  Words words;
  std::unordered_map<std::string_view, uint32_t> numbers;
  bool full = false;
  for (const std::string_view text : texts) {
    words.peak_bytes += kBytesPerText + text.size();
    if (full) continue;
    pattern.for_each_match(text, [&](size_t begin, size_t end) {
      const std::string_view word = text.substr(begin, end - begin);
      full = full || words.bytes.size() + word.size() > kMostWordBytes;
      if (full) return;
      const auto [entry, is_new] = numbers.try_emplace(word, words.list.size());
      if (is_new) {
        words.bytes += word;
        words.list.push_back({static_cast<uint32_t>(word.size()), 0});
      }
      ++words.list[entry->second].count;
      words.text_bytes += word.size();
    });
  }
  words.peak_bytes += 3 * words.bytes.size() + kBytesPerWord * words.list.size();
  return words;
}

// A merge only makes pairs that hold its new token. So a pair's places are listed once, when it arises, and from then
// on it can only lose them. A merge takes time for its own places, however long the words are.
class PairIndex {
 public:
  explicit PairIndex(const Words& words) : tallies_(kByteTokens * kByteTokens) {
    // Each step of a merge removes a symbol and lists at most two places. Pages that stay untouched cost nothing.
    const size_t size = words.bytes.size();
    symbols_.reserve(size);
    places_.reserve(3 * size);
    pairs_.reserve(tallies_.size() + 2 * size);
    queue_.reserve(pairs_.capacity());
    for (const auto [length, count] : words.list) {
      for (uint32_t i = 0; i < length; ++i) {
        const auto place = static_cast<uint32_t>(symbols_.size());
        symbols_.push_back({.token = static_cast<unsigned char>(words.bytes[place]),
                            .previous = i == 0 ? kNone : place - 1,
                            .next = i + 1 == length ? kNone : place + 1,
                            .weight = count});
      }
    }
    add_pairs([&](auto visit) {
      for (uint32_t place = 0; place < size; ++place) {
        const Symbol& symbol = symbols_[place];
        if (symbol.next != kNone) visit(place, symbol.token * kByteTokens + symbols_[symbol.next].token);
      }
    });
  }

  // Replaces the most frequent pair by `token`, which is one more than any so far, and gives that pair.
  std::optional<std::pair<uint32_t, uint32_t>> merge_into(uint32_t token) {
    const uint32_t pair = take_most_frequent();
    if (pair == kNone) return std::nullopt;
    const size_t end = pair + 1 < pairs_.size() ? pairs_[pair + 1].first_place : places_.size();
    std::pair<uint32_t, uint32_t> tokens;
    // The pair's list becomes that of the places where it did merge.
    const size_t first = pairs_[pair].first_place;
    size_t last = first;
    for (size_t i = first; i < end; ++i) {
      const Symbol& symbol = symbols_[places_[i]];
      if (symbol.pair != pair) continue;
      tokens = {symbol.token, symbols_[symbol.next].token};
      join(places_[i], token);
      places_[last++] = places_[i];
    }

    tallies_.resize(std::max(tallies_.size(), 2 * size_t{token} + 1));
    add_pairs([&](auto visit) {
      for (size_t i = first; i < last; ++i) {
        const uint32_t place = places_[i];
        const Symbol& symbol = symbols_[place];
        if (symbol.previous != kNone && symbols_[symbol.previous].token != token)
          visit(symbol.previous, symbols_[symbol.previous].token);
        if (symbol.next != kNone) visit(place, token + symbols_[symbol.next].token);
      }
    });
    return tokens;
  }

  size_t bytes() const {
    // The tallies and the list of those in use may be copied as they grow.
    return symbols_.size() * sizeof(Symbol) + places_.size() * sizeof(uint32_t) +
           pairs_.size() * (sizeof(Pair) + sizeof(uint64_t)) + 3 * tallies_.size() * (sizeof(Tally) + sizeof(uint32_t));
  }

 private:
  struct Symbol {
    uint32_t token, previous, next;
    uint32_t weight;        // how often its word occurs
    uint32_t pair = kNone;  // that it starts
  };
  struct Pair {
    uint32_t count;
    uint32_t first_place;  // its list ends where the next pair's starts
  };
  struct Tally {
    uint32_t pair = kNone;
    uint32_t places = 0;  // counted, and then where the next one goes
  };

  // `for_each(visit)` calls `visit(place, slot)` from left to right. Equal pairs share a slot of the tallies, and the
  // pairs are numbered in the order of their slots.
  template <class ForEach>
  void add_pairs(ForEach for_each) {
    std::vector<uint32_t> slots;
    for_each([&](uint32_t, size_t slot) {
      if (tallies_[slot].places++ == 0) slots.push_back(static_cast<uint32_t>(slot));
    });
    std::ranges::sort(slots);
    for (const uint32_t slot : slots) {
      const auto first = static_cast<uint32_t>(places_.size());
      places_.resize(first + tallies_[slot].places);
      tallies_[slot] = {static_cast<uint32_t>(pairs_.size()), first};
      pairs_.push_back({0, first});
    }
    for_each([&](uint32_t place, size_t slot) {
      Tally& tally = tallies_[slot];
      places_[tally.places++] = place;
      symbols_[place].pair = tally.pair;
      pairs_[tally.pair].count += symbols_[place].weight;
    });
    for (const uint32_t slot : slots) enqueue(std::exchange(tallies_[slot], {}).pair);
  }

  void join(uint32_t place, uint32_t token) {
    Symbol& symbol = symbols_[place];
    if (symbol.previous != kNone) leave_pair(symbols_[symbol.previous]);
    leave_pair(symbol);
    leave_pair(symbols_[symbol.next]);
    symbol.token = token;
    symbol.next = symbols_[symbol.next].next;
    if (symbol.next != kNone) symbols_[symbol.next].previous = place;
  }

  void leave_pair(Symbol& symbol) {
    if (symbol.pair != kNone) pairs_[std::exchange(symbol.pair, kNone)].count -= symbol.weight;
  }

  void enqueue(uint32_t pair) {
    queue_.push_back(uint64_t{pairs_[pair].count} << 32U | ~pair);
    std::ranges::push_heap(queue_);
  }

  uint32_t take_most_frequent() {
    while (!queue_.empty()) {
      std::ranges::pop_heap(queue_);
      const uint64_t best = queue_.back();
      queue_.pop_back();
      const uint32_t pair = ~static_cast<uint32_t>(best);
      if (pairs_[pair].count == best >> 32U) return pair;
      if (pairs_[pair].count > 0) enqueue(pair);
    }
    return kNone;
  }

  std::vector<Symbol> symbols_;
  std::vector<Pair> pairs_;
  std::vector<uint32_t> places_;  // of each pair in turn, with those that it has lost since
  std::vector<uint64_t> queue_;   // a heap of the pairs by the counts that they once had, then by age
  std::vector<Tally> tallies_;    // all clear between the calls of `add_pairs`
};

}  // namespace

LearntMerges learn_merges(std::vector<std::string> texts, size_t count, const std::function<void(size_t)>& on_merged) {
  const Words words = count_words(texts);
  texts = std::vector<std::string>();
  release_free_memory();
  PairIndex index(words);
  LearntMerges learnt{.text_bytes = words.text_bytes};
  std::vector<uint32_t> lengths(kByteTokens, 1);
  learnt.merges.reserve(count);
  lengths.reserve(kByteTokens + count);
  while (learnt.merges.size() < count) {
    const auto pair = index.merge_into(static_cast<uint32_t>(lengths.size()));
    if (!pair) break;
    lengths.push_back(lengths[pair->first] + lengths[pair->second]);
    if (learnt.token_bytes + lengths.back() > kMostTokenBytes) break;
    learnt.token_bytes += lengths.back();
    learnt.merges.push_back(*pair);
    on_merged(learnt.merges.size());
  }
  const size_t held =
      words.bytes.size() + words.list.size() * sizeof(Words::Word) + 3 * lengths.size() * sizeof(uint32_t);
  learnt.peak_bytes = std::max(words.peak_bytes, held + index.bytes());
  return learnt;
}

}  // namespace tightfit::text
