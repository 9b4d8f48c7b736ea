#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>
#include <vector>

namespace tightfit::text {

inline constexpr int32_t kNoToken = -1;

// Maps byte strings to numbers, in nine bytes a node. Nodes lie in breadth-first order, so that the children of one
// are neighbours.
class Trie {
 public:
  struct Entry {
    std::string_view key;
    int32_t value;
  };
  struct Match {
    size_t bytes = 0;
    int32_t value = kNoToken;
  };
  using Node = uint32_t;
  static constexpr Node kRoot = 0;
  static constexpr Node kNowhere = ~Node{0};

  // Of equal keys the last wins. The keys need not outlive the call.
  explicit Trie(std::vector<Entry> entries = {});

  bool empty() const { return values_.size() == 1; }
  bool has_key_that_starts_with(char byte) const { return child(kRoot, byte) != kNowhere; }
  Node descend(std::string_view key, Node from = kRoot) const {
    for (size_t i = 0; i < key.size() && from != kNowhere; ++i) from = child(from, key[i]);
    return from;
  }
  int32_t find(std::string_view key, Node from = kRoot) const {
    const Node node = descend(key, from);
    return node == kNowhere ? kNoToken : values_[node];
  }

  // Calls `visit(Match)` for each key that starts `text` and is not empty, shortest first.
  template <class Visit>
  void for_each_prefix(std::string_view text, Node from, Visit visit) const {
    for (size_t i = 0; i < text.size() && from != kNowhere; ++i) {
      from = child(from, text[i]);
      if (from != kNowhere && values_[from] != kNoToken) visit(Match{i + 1, values_[from]});
    }
  }
  Match longest_prefix(std::string_view text, Node from = kRoot) const {
    Match longest;
    for_each_prefix(text, from, [&](Match match) { longest = match; });
    return longest;
  }
  // A key is valid only during the call.
  void for_each_entry(const std::function<void(Entry)>& visit) const;

 private:
  Node child(Node node, char label) const {
    if (node == kRoot) return root_children_[static_cast<unsigned char>(label)];
    const Node first = first_child_[node];
    const void* found = std::memchr(labels_.data() + first, label, first_child_[node + 1] - first);
    return found == nullptr ? kNowhere : static_cast<Node>(static_cast<const char*>(found) - labels_.data());
  }

  std::vector<Node> first_child_;  // one longer than the others, so that the next entry ends a node's children
  std::vector<char> labels_;
  std::vector<int32_t> values_;
  std::array<Node, 256> root_children_{};
};

}  // namespace tightfit::text
