// Says what each of a tagger's tags means: the type of its entity, and its position there.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/annotation.h"

namespace tightfit {

// Holds a word's true tag, in two bytes.
struct WordTag {
  static constexpr uint16_t kMissing = 0x7FFF;

  uint16_t number : 15 = kMissing;
  uint16_t starts_entity : 1 = 0;  // which the tag alone cannot say, if the model lacks the table's own

  bool is_missing() const { return number == kMissing; }
};

class TagSet {
 public:
  // The names must outlive this object.
  explicit TagSet(std::span<const std::string> names);

  size_t size() const { return tags_.size(); }
  const Tag& operator[](size_t number) const { return tags_[number]; }
  // Reads a name as this set would. B and I alone may be prefixes without a type.
  Tag parse(std::string_view name) const;

  const std::vector<std::string_view>& types() const { return types_; }
  // The tag must not be outside.
  size_t type_of(size_t number) const { return type_numbers_[number]; }
  std::optional<size_t> find_type(std::string_view type) const;
  std::optional<size_t> outside() const { return outside_; }

  // Returns the tag that best says where a word stands in an entity of this type.
  size_t tag_for(size_t type, bool is_first, bool is_last) const;

 private:
  std::string_view outside_name_;
  bool has_bare_prefixes_;
  std::vector<Tag> tags_;
  std::vector<std::string_view> types_;  // sorted
  std::vector<size_t> type_numbers_;
  std::vector<std::vector<size_t>> tags_of_type_;
  std::optional<size_t> outside_;
};

}  // namespace tightfit
