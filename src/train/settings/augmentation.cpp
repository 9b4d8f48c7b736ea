#include "train/settings/augmentation.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/wording.h"
#include "data/tokens/symmetry.h"

namespace tightfit {
namespace {

// Labels such as "A" and "B" or "winner_a" and "winner_b" may say which text is preferred. Training on swapped texts
// with those labels unchanged would teach nothing.
void refuse_classes_that_may_name_a_side(const TrainOptions& options, const LabelScheme& labels) {
  const std::vector<std::string>& names = labels.classes.empty() ? labels.columns : labels.classes;
  const std::array<std::pair<std::string, std::string>, 4> sides = {
      {{"a", "b"},
       {"left", "right"},
       {"first", "second"},
       {ascii_lowercase(options.columns.text.front()), ascii_lowercase(options.columns.text.back())}}};
  for (const std::string& name : names) {
    const std::string own = ascii_lowercase(name);
    for (const auto& [one, other] : sides) {
      for (size_t at = own.find(one); at != std::string::npos; at = own.find(one, at + 1)) {
        const auto twin = std::ranges::find(names, std::string(own).replace(at, one.size(), other), ascii_lowercase);
        if (twin == names.end()) continue;
        refuse(
            "--augment swap: the labels {0} and {1} may say which text is meant.\nPass --swap-classes {0} {1} if they "
            "trade places when the texts do, or --swap-classes none if they stay.",
            in_quotes(name), in_quotes(*twin));
      }
    }
  }
}

}  // namespace

void check_augmentation_flags(const TrainOptions& options) {
  const Distilling& distilling = options.distilling;
  if (distilling.teacher.empty() && (distilling.teacher_weight || distilling.temperature))
    refuse("{}: there is no teacher.\nPass --teacher RUN too.",
           distilling.temperature ? "--temperature" : "--teacher-weight");
  const Symmetry symmetry = symmetry_named(options.augment);
  if (!options.swap_classes.empty() && symmetry != Symmetry::swap)
    refuse("--swap-classes: no texts are swapped.\nPass --augment swap too.");
  if (symmetry == Symmetry::none) return;
  if (!options.columns.text_template.empty() || options.tokenizing.chat || !options.label_words.empty())
    refuse(
        "--augment: does not go with --template, --chat or --label-words, since it would transform the prompt's own "
        "words too.\nName the columns with --text.");
  if (symmetry == Symmetry::swap && options.columns.text.size() != 2)
    refuse("--augment swap: needs two texts in each row.\nName both columns with --text.");
}

void resolve_augmentation(TrainOptions& options, const LabelScheme& labels) {
  if (!options.augment.empty() && (labels.tags_words() || labels.ranks() || labels.task == TaskKind::choice))
    refuse("--augment: is for classification and regression, and this task is {}.\nLeave it out.",
           name_of(labels.task));
  if (symmetry_named(options.augment) == Symmetry::swap && options.swap_classes.empty() && !labels.are_amounts())
    refuse_classes_that_may_name_a_side(options, labels);

  Distilling& distilling = options.distilling;
  if (distilling.teacher.empty()) return;
  if (labels.are_amounts() && distilling.temperature)
    refuse("--temperature: is for classes, and this is a regression.\nLeave it out.");
  distilling.teacher_weight = distilling.teacher_weight.value_or(0.5);
  if (!labels.are_amounts()) distilling.temperature = distilling.temperature.value_or(1);
}

}  // namespace tightfit
