#include "tasks/label_submission.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/wording.h"
#include "data/cells/class_names.h"
#include "data/cells/label_cells.h"
#include "data/labels/label_transform.h"
#include "data/tables/table_reader.h"
#include "outputs/table_writer.h"
#include "tasks/sample_columns.h"

namespace tightfit {
namespace {

using Kind = PredictionFormat::Kind;
using Role = SampleColumn::Role;

// The metrics that judge classes have names that start with one of these.
constexpr std::array<std::string_view, 4> kMetricsOfClasses = {"accuracy", "f1", "mcc", "qwk"};

// Records what the sample's cells hold where the predictions will go.
struct Placeholders {
  bool fractions = false;  // 0.0 counts
  bool zeros = false;
  bool ones = false;
  bool other_classes = false;  // classes other than 0 and 1
  std::string stranger;        // the first cell that is no class

  bool class_numbers = false;  // it has a ClassLabel's numbers in place of its names
  size_t listed = 1;           // the most classes that a cell lists with spaces between, as in A C B

  void add(std::string_view cell, const ClassIndex& classes, const LabelScheme& labels) {
    if (cell.empty()) return;
    const std::vector<TextRange> parts = spaced_words(cell);
    const auto is_a_name = [&](TextRange part) {
      return classes.find(cell.substr(part.start, part.end - part.start)).has_value();
    };
    if (labels.has_one_class() && parts.size() > 1 && !classes.find(cell) && std::ranges::all_of(parts, is_a_name)) {
      listed = std::max(listed, parts.size());
      return;
    }
    const std::optional<double> number = parse_number(cell);
    const bool is_name = classes.find(cell).has_value();
    const bool is_class = is_name || labels.numbered_class(number) != nullptr;
    class_numbers |= is_class && !is_name;
    if (!is_class && stranger.empty()) stranger = cell;
    zeros |= cell == "0";
    ones |= cell == "1";
    other_classes |= is_class && number != 0.0 && number != 1.0;
    fractions |= number && cell.find_first_of(".eE") != std::string_view::npos;
  }
};

class SubmissionCells {
 public:
  // Reads the sample's columns and ids into `sample`. `labels` outlives it.
  SubmissionCells(const LabelScheme& labels, const SubmissionSettings& settings, std::string_view id_name,
                  Sample& sample)
      : sample_(settings.sample),
        labels_(labels),
        format_{.threshold = settings.threshold, .positive = settings.positive} {
    TableReader reader(sample_);
    sample.columns = reader.columns();
    columns_ = match_columns(sample_, sample.columns, id_name, labels_);
    sample.id_column =
        static_cast<size_t>(std::ranges::find(columns_, Role::id, &SampleColumn::role) - columns_.begin());
    asked_class_ = class_asked_for();
    const ClassIndex classes(labels_.classes);
    Placeholders placeholders;
    while (reader.next()) {
      sample.ids.push_back(reader[sample.id_column]);
      for (size_t i = 0; i < columns_.size(); ++i) {
        if (columns_[i].role == Role::label) placeholders.add(trimmed(reader[i]), classes, labels_);
      }
    }
    choose_kind(settings, placeholders);
  }

  const std::vector<SampleColumn>& columns() const { return columns_; }

  std::string contents() const {
    if (listed_ > 1) return fmt::format("the best {} classes", listed_);
    if (format_.kind == Kind::predicted_class) return "classes";
    if (labels_.transform != LabelTransform::none && format_.kind == Kind::logit)
      return fmt::format("{} of the values", name_of(labels_.transform));
    if (labels_.task == TaskKind::regression) return "values";
    const std::string numbers = format_.kind == Kind::logit ? "logits" : "probabilities";
    const bool of_one_class = labels_.classes.size() == 2 && !has_role(Role::one_class);
    return of_one_class ? numbers + " of " + in_quotes(labels_.classes[positive()]) : numbers;
  }

  void write_cell(TableWriter& table, const SampleColumn& column, std::span<const float> logits,
                  std::span<const float> scores, const Decisions* decisions) const {
    const bool classes = format_.kind == Kind::predicted_class;
    const auto write_output = [&](size_t output) {
      table.number(format_.kind == Kind::logit ? logits[output] : scores[output]);
    };
    if (classes && labels_.classes.empty())
      return table.cell(decided_cell(labels_, column.number, logits, scores, format_.threshold, decisions));
    if (labels_.classes.empty()) return write_output(column.number);

    const bool binary = labels_.task == TaskKind::binary;
    const auto logit_of = [&](size_t one) { return one == 1 ? logits[0] : -logits[0]; };
    const auto probability_of = [&](size_t one) { return static_cast<float>(sigmoid(logit_of(one))); };
    size_t predicted = place_of_largest(logits);
    if (binary) predicted = probability_of(positive()) >= format_.threshold ? positive() : 1 - positive();
    if (decisions != nullptr && !labels_.classes.empty()) predicted = decisions->predicted_class(logits);
    // If each class has a column, the label's column holds the class. Alone, it may hold the positive's probability.
    if (column.role == Role::label && (classes || has_role(Role::one_class))) {
      if (listed_ > 1) return table.cell(best_classes(logits));
      // A table with an empty label has 1.0 where the sample has 1.
      const std::string& name = labels_.classes[predicted];
      const std::vector<std::string>& numbered = labels_.numbered_classes;
      if (has_class_numbers_) return table.cell(std::to_string(std::ranges::find(numbered, name) - numbered.begin()));
      // Signs alone, such as -- or +/-, run nothing in a spreadsheet, and the scorer needs them as they are.
      if (name.find_first_not_of("+-/") == std::string::npos) return table.copied_cell(name);
      return table.cell(has_plain_numbers_ ? class_key(name) : name);
    }
    const size_t wanted = column.role == Role::label ? positive() : column.number;
    if (classes) return table.cell(wanted == predicted ? "1" : "0");
    if (!binary) return write_output(wanted);
    table.number(format_.kind == Kind::logit ? logit_of(wanted) : probability_of(wanted));
  }

 private:
  bool has_role(Role role) const { return std::ranges::count(columns_, role, &SampleColumn::role) > 0; }

  std::string best_classes(std::span<const float> logits) const {
    std::vector<uint32_t> order = all_rows(logits.size());
    std::ranges::stable_sort(order, std::greater{}, [&](uint32_t output) { return logits[output]; });
    std::string list;
    for (const uint32_t output : std::span(order).first(std::min(listed_, order.size())))
      list.append(list.empty() ? "" : " ").append(class_key(labels_.classes[output]));
    return list;
  }

  void choose_kind(const SubmissionSettings& settings, const Placeholders& placeholders) {
    format_.kind = settings.kind ? *settings.kind : suggested_kind(placeholders, settings.metric);
    has_plain_numbers_ = !placeholders.fractions;
    has_class_numbers_ = placeholders.class_numbers;
    const bool classes = format_.kind == Kind::predicted_class;
    if (classes) listed_ = placeholders.listed == 1 && settings.metric == "map_at_3" ? 3 : placeholders.listed;
    if (classes && labels_.task == TaskKind::regression && labels_.grades.empty())
      refuse(
          "--submit class: a regression has no classes, unless its labels are whole numbers.\nLeave --submit out to "
          "get its values.");
    if (!classes && labels_.classes.size() > 2 && !has_role(Role::one_class)) {
      refuse(
          "{}: has one column for {} classes, which can hold only the class.\nPass --submit class, or a sample with a "
          "column for each class.",
          sample_.string(), labels_.classes.size());
    }
    if (!settings.kind && classes && !labels_.classes.empty() && !placeholders.stranger.empty() &&
        !placeholders.fractions) {
      refuse(
          "{}: holds {}, and the classes that would be written are {}.\nTrain on labels that are spelled as in the "
          "sample, or pass --submit class if its cells are only placeholders.",
          sample_.string(), in_quotes(placeholders.stranger), quoted_list(labels_.classes));
    }
    if (!classes && labels_.classes.size() == 2 && !has_role(Role::one_class)) require_a_positive_class();
  }

  // The run's positive class was chosen for the label's own column. Under another name, such as prob_ham, it may be the
  // other.
  std::optional<size_t> class_asked_for() const {
    if (format_.positive || labels_.classes.size() != 2) return format_.positive;
    const auto column = std::ranges::find(columns_, Role::label, &SampleColumn::role);
    if (column == columns_.end() || find_name(labels_.columns, column->name)) return std::nullopt;
    if (const std::optional<size_t> place = class_named_by(labels_.classes, column->name)) return place;
    const bool is_denied =
        denies(column->name, labels_.columns.front()) || denies(labels_.columns.front(), column->name);
    return labels_.task == TaskKind::binary && is_denied ? std::optional<size_t>(0) : std::nullopt;
  }

  size_t positive() const {
    if (asked_class_) return *asked_class_;
    return labels_.task == TaskKind::binary ? 1 : positive_among(labels_.classes, labels_.columns.front()).value_or(1);
  }

  void require_a_positive_class() const {
    const bool is_open = labels_.task == TaskKind::binary ? labels_.positive_is_open
                                                          : !positive_among(labels_.classes, labels_.columns.front()) &&
                                                                labels_.classes[1] != "LABEL_1";
    if (!is_open || asked_class_) return;
    refuse(
        "{}: has one column for a probability, and nothing says whether that is of {} or of {}.\nPass --positive with "
        "the one that is meant.",
        sample_.string(), in_quotes(labels_.classes[0]), in_quotes(labels_.classes[1]));
  }

  Kind suggested_kind(const Placeholders& placeholders, std::string_view metric) const {
    if (!labels_.grades.empty() && metric == "qwk") return Kind::predicted_class;
    if (labels_.task == TaskKind::regression || has_role(Role::one_class)) return Kind::probability;
    if (labels_.classes.size() > 2 || labels_.task == TaskKind::choice || placeholders.other_classes ||
        placeholders.listed > 1)
      return Kind::predicted_class;
    if (placeholders.fractions) return Kind::probability;
    if (placeholders.zeros && placeholders.ones) return Kind::predicted_class;
    // A column of zeros comes with competitions of both kinds.
    if (std::ranges::any_of(kMetricsOfClasses, [&](std::string_view start) { return metric.starts_with(start); }))
      return Kind::predicted_class;
    refuse(
        "{}: does not show whether classes or probabilities are wanted.\nPass --submit class if it is scored by "
        "accuracy or F1, or --submit probability if by AUC or log loss.",
        sample_.string());
  }

  Path sample_;
  const LabelScheme& labels_;
  PredictionFormat format_;
  std::vector<SampleColumn> columns_;
  bool has_plain_numbers_ = true;      // the sample writes no number with a point
  bool has_class_numbers_ = false;     // it gives a ClassLabel's classes by their numbers
  size_t listed_ = 1;                  // classes in a cell, from the likeliest down
  std::optional<size_t> asked_class_;  // by --positive, or by the name of the sample's column
};

}  // namespace

Sample read_sample_of_labels(const LabelledTask& task, const SubmissionSettings& settings, std::string_view id_name) {
  Sample sample{settings.sample};
  const SubmissionCells cells(task.labels(), settings, id_name, sample);
  sample.contents = cells.contents();
  sample.write_row = [&task, cells, scores = std::vector<float>(task.width())](
                         std::string_view id, std::span<const float> logits, const Decisions* decisions,
                         TableWriter& table) mutable {
    task.write_scores(logits, scores);
    for (const SampleColumn& column : cells.columns())
      column.role == Role::id ? table.copied_cell(id) : cells.write_cell(table, column, logits, scores, decisions);
  };
  return sample;
}

}  // namespace tightfit
