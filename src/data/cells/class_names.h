// Compares class names: when two spellings are one class, how classes are ordered, and which is the positive one.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit {

// Returns the plain digits of a whole number that is written like 7, +7, 7.0 or 7.0e+00. Any other text, such as 07 or
// 7.10, stays as it is, and no digit is ever rounded away.
std::string class_key(std::string_view text);

// A number is a code, and not an amount, if it has a leading zero or more digits than a double holds.
bool is_code(std::string_view number);

// Sorts by value if all the names are numbers, and otherwise by their bytes.
void sort_classes(std::vector<std::string>& classes);

// Returns true for a word such as yes or spam, and false for one such as no or ham, in any letter case.
std::optional<bool> is_positive_word(std::string_view name);

// Returns the index of the positive one of two classes, if their names or their column's name decide it.
std::optional<size_t> positive_among(std::span<const std::string> classes, std::string_view column);

// Returns the index of the one of two classes whose probability a column such as prob_ham or not_spam holds.
std::optional<size_t> class_named_by(std::span<const std::string> classes, std::string_view column);

// Returns the index of the one of two classes that means the same as `word`, as POSITIVE does for pos.
std::optional<size_t> class_of_like_meaning(std::span<const std::string> classes, std::string_view word);

// Returns whether `name` is the negation of `other`, as "not spam" is of "spam".
bool denies(std::string_view name, std::string_view other);

// Finds a class by its exact name, else as the same whole number or truth value, else in another letter case.
class ClassIndex {
 public:
  explicit ClassIndex(std::span<const std::string> classes);

  std::optional<size_t> find(std::string_view text) const;

 private:
  // A spelling that two classes share maps to no index.
  using Places = std::map<std::string, std::optional<size_t>, std::less<>>;

  Places exact_;
  Places alike_;
  bool are_truths_;
};

}  // namespace tightfit
