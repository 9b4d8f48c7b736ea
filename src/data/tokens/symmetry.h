// Gives a row the second form that --augment names, and says what that form does to its labels.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/labels/label_scheme.h"
#include "text/tokenizer.h"

namespace tightfit {

enum class Symmetry : uint8_t { none, reverse_complement, swap };

// The names are those of --augment, and "" is none.
Symmetry symmetry_named(std::string_view name);
std::string_view name_of(Symmetry symmetry);

// Keeps the letters' case, and knows RNA and IUPAC's codes. `place` names the row when a letter has no complement.
std::string reverse_complement(std::string_view bases, const std::function<std::string()>& place);

// Turns the outputs or the targets of one form of a row into those of the other. By default it changes nothing.
class Mirror {
 public:
  Mirror() = default;
  // `names` are the pairs of --swap-classes. Refuses any that the labels lack.
  Mirror(const LabelScheme& labels, std::span<const std::string> names);

  bool changes_nothing() const { return pairs_.empty() && !flips_; }
  void turn_logits(std::span<float> logits) const;
  void turn_targets(std::span<float> targets) const;
  // This is for what goes with an output whichever class is positive, such as its weight. `values` may be empty.
  void reorder(std::span<float> values) const;

 private:
  std::vector<std::pair<size_t, size_t>> pairs_;
  bool flips_ = false;  // the two classes of one logit trade places
};

}  // namespace tightfit
