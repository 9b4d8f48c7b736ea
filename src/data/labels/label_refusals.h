// Builds the error messages that the parts of task inference share.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/wording.h"
#include "data/labels/label_spool.h"

namespace tightfit {

// Beyond this many, numbers are measurements and not classes.
inline constexpr size_t kMostNumberedClasses = 200;
inline constexpr std::string_view kTreatAsNames = "--task multiclass to treat labels as names";

// These two describe a row's first label.
inline std::string place_of(const LabelSpool& labels, size_t row) { return labels.row(row).place(0); }
inline std::string quoted_label(const LabelSpool& labels, size_t row) { return in_quotes(labels.row(row).text(0)); }

[[noreturn]] inline void refuse_column(const LabelSpool& labels, std::string_view problem, std::string_view remedy) {
  const LabelCells& heading = labels.heading();
  const std::vector<std::string> columns =
      heading.list_column.empty() ? heading.columns : std::vector{heading.list_column};
  refuse("{}, column{} {}: {}.\n{}.", heading.file, columns.size() > 1 ? "s" : "", quoted_list(columns), problem,
         remedy);
}

[[noreturn]] inline void refuse_constant(const LabelSpool& labels, std::string_view label) {
  refuse_column(labels, fmt::format("every label is {}, so there is nothing to learn", in_quotes(label)),
                "Check --label, and that --rows reaches more than one class");
}

}  // namespace tightfit
