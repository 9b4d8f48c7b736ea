// Stores many strings in one buffer.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit {

class StringList {
 public:
  size_t size() const { return ends_.size(); }
  size_t bytes() const { return bytes_.size(); }
  size_t held_bytes() const { return bytes() + size() * sizeof(size_t); }
  std::string_view operator[](size_t index) const {
    const size_t start = index == 0 ? 0 : ends_[index - 1];
    return std::string_view(bytes_).substr(start, ends_[index] - start);
  }
  std::string_view back() const { return (*this)[size() - 1]; }
  // Returns the characters of all the strings, back to back.
  std::span<char> characters() { return bytes_; }

  void push_back(std::string_view text) {
    bytes_ += text;
    ends_.push_back(bytes_.size());
  }
  void extend_back(std::string_view text) {
    bytes_ += text;
    ends_.back() = bytes_.size();
  }
  void append(const StringList& other) {
    for (size_t i = 0; i < other.size(); ++i) push_back(other[i]);
  }
  void clear() {
    bytes_.clear();
    ends_.clear();
  }

 private:
  std::string bytes_;
  std::vector<size_t> ends_;
};

}  // namespace tightfit
