#include "data/labels/answers.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "data/cells/class_names.h"
#include "data/labels/label_refusals.h"

namespace tightfit {

LabelScheme scheme_of_choices(const LabelSpool& labels, const LabelHints& hints) {
  // Of spellings that suit equally many labels, the first is taken.
  enum Spelling : uint8_t { kNames, kOwnNumbers, kCapitals, kLetters, kFromZero, kFromOne, kSpellings };
  constexpr size_t kAlphabet = 26;
  std::vector<std::vector<std::string>> spellings(kSpellings);
  for (size_t i = 0; i < hints.choices.size(); ++i) {
    const std::string& name = hints.choices[i];
    spellings[kNames].push_back(name);
    spellings[kOwnNumbers].push_back(name.substr(name.find_last_not_of("0123456789") + 1));
    if (i < kAlphabet) spellings[kCapitals].emplace_back(1, 'A' + i);
    if (i < kAlphabet) spellings[kLetters].emplace_back(1, 'a' + i);
    spellings[kFromZero].push_back(std::to_string(i));
    spellings[kFromOne].push_back(std::to_string(i + 1));
  }
  for (std::vector<std::string>& names : spellings) {
    if (std::set(names.begin(), names.end()).size() < hints.choices.size() || std::ranges::count(names, "") > 0)
      names.clear();
  }

  std::vector<size_t> suited(kSpellings);
  labels.each_label([&](const LabelCells& block, size_t cell, size_t /*row*/) {
    const std::string answer = class_key(block.text(cell));
    for (size_t i = 0; i < kSpellings; ++i) suited[i] += std::ranges::count(spellings[i], answer);
  });
  const auto best = static_cast<size_t>(std::ranges::max_element(suited) - suited.begin());
  if (best == kFromZero && suited[kFromZero] == suited[kFromOne]) {
    refuse_column(labels, "the answers are numbers, which may count from 0 or from 1",
                  "Write each answer as the name of its column");
  }
  return {.task = TaskKind::choice,
          .columns = labels.heading().columns,
          .classes = spellings[best],
          .missing = hints.missing,
          .choices = hints.choices};
}

}  // namespace tightfit
