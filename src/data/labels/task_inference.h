// Infers the task and its classes from the labels of a training table.
#pragma once

#include <optional>
#include <string>

#include "data/labels/label_scheme.h"
#include "data/labels/label_spool.h"

namespace tightfit {

struct InferredTask {
  LabelScheme scheme;
  std::string note;     // another reading that the user may have meant, or ""
  std::string warning;  // likewise, where this reading would spoil the result; its remedy is on a second line
};

// Holds what the flags say of the labels. Each field may be left out.
struct LabelHints {
  std::optional<TaskKind> task;
  std::string positive;
  LabelTransform transform = LabelTransform::none;  // implies a regression, unless all labels are 0 or 1
  std::vector<std::string> missing;                 // --missing-label, which the spool has already applied
  std::vector<std::string> tag_names;               // --label-names, for tags that are class numbers
  bool classes_are_values = false;                  // as in `LabelScheme`
  bool were_amounts = false;  // the starting model regressed on these columns, which settles grades and fractions
  Standardizing standardizing = Standardizing::none;  // if they turn out to be amounts
  double f_beta = 0;                                  // of a --metric such as f5
  std::vector<std::string> choices;
  std::string group;

  // Returns whether a ClassLabel is read as its numbers and not as its names.
  bool wants_numbers() const {
    return task == TaskKind::regression || task == TaskKind::ranking || transform != LabelTransform::none ||
           classes_are_values;
  }
};

// Finds the classes, and the task unless it is given. Refuses labels that could mean two things.
InferredTask infer_task(const LabelSpool& labels, const LabelHints& given);

}  // namespace tightfit
