#include "data/tokens/symmetry.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/class_names.h"

namespace tightfit {

Symmetry symmetry_named(std::string_view name) {
  for (const Symmetry known : {Symmetry::none, Symmetry::reverse_complement, Symmetry::swap}) {
    if (name_of(known) == name) return known;
  }
  refuse("{} is not an augmentation that this version knows.\nUpgrade tightfit.", in_quotes(name));
}

std::string_view name_of(Symmetry symmetry) {
  return symmetry == Symmetry::none ? "" : symmetry == Symmetry::swap ? "swap" : "reverse-complement";
}

std::string reverse_complement(std::string_view bases, const std::function<std::string()>& place) {
  constexpr std::string_view kLetters = "ACGTURYKMSWBDHVNacgturykmswbdhvn-. \t\r\n";
  constexpr std::string_view kOfDna = "TGCAAYRMKSWVHDBNtgcaayrmkswvhdbn-. \t\r\n";
  constexpr std::string_view kOfRna = "UGCAAYRMKSWVHDBNugcaayrmkswvhdbn-. \t\r\n";
  if (const size_t odd = bases.find_first_not_of(kLetters); odd != std::string_view::npos) {
    size_t end = odd + 1;
    while (end < bases.size() && valid_utf8_prefix(bases.substr(odd, end - odd)) == 0) ++end;
    refuse(
        "{}: the letter {} at position {} has no complement.\n--augment reverse-complement takes A, C, G, T, U and "
        "IUPAC's codes such as N. Correct the row.",
        place(), in_quotes(bases.substr(odd, end - odd)), odd + 1);
  }
  const bool is_rna =
      bases.find_first_of("Uu") != std::string_view::npos && bases.find_first_of("Tt") == std::string_view::npos;
  std::string turned(bases.rbegin(), bases.rend());
  for (char& letter : turned) letter = (is_rna ? kOfRna : kOfDna)[kLetters.find(letter)];
  return turned;
}

Mirror::Mirror(const LabelScheme& labels, std::span<const std::string> names) {
  if (names.empty() || (names.size() == 1 && names.front() == "none")) return;
  if (labels.are_amounts())
    refuse(
        "--swap-classes: a regression has no classes.\nLeave it out, and --augment too if the labels depend on the "
        "texts' order.");
  if (names.size() % 2 != 0)
    refuse("--swap-classes: takes pairs of names, and has {}.\nName two classes, such as --swap-classes A B.",
           counted(std::ssize(names), "name"));
  const std::vector<std::string>& known = labels.classes.empty() ? labels.columns : labels.classes;
  const ClassIndex index(known);
  std::set<size_t> taken;
  const auto place_of = [&](const std::string& name) {
    const std::optional<size_t> place = index.find(name);
    if (!place)
      refuse("--swap-classes: {} is not one of the classes, {}.\nName two of them.", in_quotes(name),
             quoted_list(known));
    if (!taken.insert(*place).second) refuse("--swap-classes: names {} twice.\nName each class once.", in_quotes(name));
    return *place;
  };
  for (size_t i = 0; i < names.size(); i += 2) {
    const size_t one = place_of(names[i]);
    pairs_.emplace_back(one, place_of(names[i + 1]));
  }
  flips_ = labels.task == TaskKind::binary;
  if (flips_) pairs_.clear();
}

void Mirror::turn_logits(std::span<float> logits) const {
  reorder(logits);
  if (flips_ && !logits.empty()) logits[0] = -logits[0];
}

void Mirror::turn_targets(std::span<float> targets) const {
  reorder(targets);
  if (flips_) targets[0] = 1 - targets[0];
}

void Mirror::reorder(std::span<float> values) const {
  if (values.empty()) return;
  for (const auto& [one, other] : pairs_) std::swap(values[one], values[other]);
}

}  // namespace tightfit
