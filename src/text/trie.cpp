#include "text/trie.h"

#include <algorithm>
#include <queue>
#include <span>
#include <string>
#include <utility>

namespace tightfit::text {
namespace {

size_t count_nodes(std::span<const Trie::Entry> sorted) {
  size_t nodes = 1;
  std::string_view previous;
  for (const Trie::Entry& entry : sorted) {
    nodes += static_cast<size_t>(entry.key.end() - std::ranges::mismatch(entry.key, previous).in1);
    previous = entry.key;
  }
  return nodes;
}

}  // namespace

Trie::Trie(std::vector<Entry> entries) {
  std::ranges::stable_sort(entries, {}, &Entry::key);
  const size_t nodes = count_nodes(entries);
  first_child_.reserve(nodes + 1);
  labels_.reserve(nodes);
  values_.reserve(nodes);

  // The entries below one node, which agree in their first `depth` bytes.
  struct Branch {
    uint32_t begin, end, depth;
  };
  std::queue<Branch> waiting;
  waiting.push({0, static_cast<uint32_t>(entries.size()), 0});
  labels_.push_back('\0');
  for (; !waiting.empty(); waiting.pop()) {
    auto [begin, end, depth] = waiting.front();
    first_child_.push_back(static_cast<Node>(labels_.size()));
    values_.push_back(kNoToken);
    while (begin < end && entries[begin].key.size() == depth) values_.back() = entries[begin++].value;
    while (begin < end) {
      const uint32_t first = begin;
      const char label = entries[first].key[depth];
      while (begin < end && entries[begin].key[depth] == label) ++begin;
      labels_.push_back(label);
      waiting.push({first, begin, depth + 1});
    }
  }
  first_child_.push_back(static_cast<Node>(labels_.size()));

  root_children_.fill(kNowhere);
  for (Node node = first_child_[0]; node < first_child_[1]; ++node) {
    root_children_[static_cast<unsigned char>(labels_[node])] = node;
  }
}

void Trie::for_each_entry(const std::function<void(Entry)>& visit) const {
  std::string key;
  // Nodes, with the lengths of their keys.
  std::vector<std::pair<Node, size_t>> waiting{{kRoot, 0}};
  while (!waiting.empty()) {
    const auto [node, length] = waiting.back();
    waiting.pop_back();
    key.resize(length);
    if (length > 0) key.back() = labels_[node];
    if (values_[node] != kNoToken) visit({key, values_[node]});
    for (Node next = first_child_[node]; next < first_child_[node + 1]; ++next) waiting.emplace_back(next, length + 1);
  }
}

}  // namespace tightfit::text
