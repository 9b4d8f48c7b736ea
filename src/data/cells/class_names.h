// A class is a text. This says when two texts are one class, in what order classes stand, and which is the positive.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit {

// The digits of a whole number that is written like 7, +7, 7.0 or 7.0e+00. Any other text, such as 07 or 7.10, stays as
// it is, and no digit is ever rounded away.
std::string class_key(std::string_view text);

// Whether the spelling says that a number is a code and no amount: it has a leading zero, or more digits than a double.
bool is_code(std::string_view number);

// By value if all are numbers, and otherwise by their bytes.
void sort_classes(std::vector<std::string>& classes);

// True for a word such as yes or spam, false for one such as no or ham, in any letter case.
std::optional<bool> is_positive_word(std::string_view name);

// The place of the positive one of two classes, if their names or the name of their column decide it.
std::optional<size_t> positive_among(std::span<const std::string> classes, std::string_view column);

// The place of the one of two classes whose probability a column such as prob_ham or not_spam holds, if it says.
std::optional<size_t> class_named_by(std::span<const std::string> classes, std::string_view column);

// The place of the one of two classes that is the same answer as `word`, as POSITIVE is for pos.
std::optional<size_t> class_of_like_meaning(std::span<const std::string> classes, std::string_view word);

// As "not spam" does "spam".
bool denies(std::string_view name, std::string_view other);

// Finds a text among classes: as it is written, else as the same whole number or truth value, else in another case.
class ClassIndex {
 public:
  explicit ClassIndex(std::span<const std::string> classes);

  std::optional<size_t> find(std::string_view text) const;

 private:
  // A spelling that two classes share has no place.
  using Places = std::map<std::string, std::optional<size_t>, std::less<>>;

  Places exact_;
  Places alike_;
  bool are_truths_;
};

}  // namespace tightfit
