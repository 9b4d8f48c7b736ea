#include "outputs/submission.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/class_names.h"
#include "data/files/file_checks.h"
#include "data/tables/table_reader.h"
#include "metrics/scores.h"

namespace tightfit {
namespace {

using Kind = PredictionFormat::Kind;
using Role = SampleColumn::Role;

// A growing list is copied, and the heap may keep the old ones.
constexpr size_t kGrowthFactor = 3;
// The starts of the names of the metrics that judge classes.
constexpr std::array<std::string_view, 4> kMetricsOfClasses = {"accuracy", "f1", "mcc", "qwk"};

// A table that was read without --id may still have the column that the sample names.
std::optional<StringList> ids_under(const std::string& name, const SubmittedTable& table) {
  const TableRequest& request = table.request;
  if (request.id == table.id_name || !request.header) return std::nullopt;
  if (!can_be_read_again(request.path) || request.format != FileFormat::table) return std::nullopt;
  TableReader reader(request.path, request.hints(), request.dialect);
  const std::optional<size_t> column = find_name(reader.columns(), name);
  if (!column) return std::nullopt;
  StringList ids;
  while (reader.next()) ids.push_back(reader[*column]);
  if (ids.size() != table.ids.size()) fail("{}: has changed while it was read.", request.path.string());
  return ids;
}

}  // namespace

void check_submit(std::string_view submit, std::string_view sample) {
  if (!submit.empty() && sample.empty())
    refuse("--submit: there is no submission to write.\nPass --sample-submission FILE too.");
}

std::optional<Kind> submitted_kind(std::string_view submit) {
  if (submit.empty()) return std::nullopt;
  return submit == "class" ? Kind::predicted_class : Kind::probability;
}

// What the sample has in place of its labels' predictions.
struct Submission::Placeholders {
  bool fractions = false;  // 0.0 counts
  bool zeros = false;
  bool ones = false;
  bool other_classes = false;  // than 0 and 1
  std::string stranger;        // the first that is no class

  bool class_numbers = false;  // a ClassLabel's, in place of its names

  void add(std::string_view cell, const ClassIndex& classes, size_t numbered_classes) {
    if (cell.empty()) return;
    const std::optional<double> number = parse_number(cell);
    const bool is_name = classes.find(cell).has_value();
    const bool is_class =
        is_name || (number >= 0.0 && number < static_cast<double>(numbered_classes) && *number == std::floor(*number));
    class_numbers |= is_class && !is_name;
    if (!is_class && stranger.empty()) stranger = cell;
    zeros |= cell == "0";
    ones |= cell == "1";
    other_classes |= is_class && number != 0.0 && number != 1.0;
    fractions |= number && cell.find_first_of(".eE") != std::string_view::npos;
  }
};

Submission::Submission(const SubmissionWishes& wishes, LabelScheme labels, const SubmittedTable& table)
    : sample_(wishes.sample),
      labels_(std::move(labels)),
      format_{.threshold = wishes.threshold, .positive = wishes.positive} {
  choose_kind(wishes, read_sample(table.id_name));
  match_rows(table);
  // The ids: the sample's, the table's, and maybe another column's. Then two orders of the rows.
  bytes_ = kGrowthFactor * (2 * ids_.held_bytes() + table.ids.held_bytes()) + 3 * ids_.size() * sizeof(size_t);
}

Submission::Placeholders Submission::read_sample(std::string_view id_name) {
  TableReader reader(sample_);
  columns_ = match_columns(sample_, reader.columns(), id_name, labels_);
  asked_class_ = class_asked_for();
  const ClassIndex classes(labels_.classes);
  Placeholders placeholders;
  while (reader.next()) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].role == Role::id) ids_.push_back(reader[i]);
      if (columns_[i].role == Role::label)
        placeholders.add(trimmed(reader[i]), classes, labels_.numbered_classes.size());
    }
  }
  return placeholders;
}

const SampleColumn& Submission::id_column() const {
  return *std::ranges::find(columns_, Role::id, &SampleColumn::role);
}

bool Submission::has_role(Role role) const { return std::ranges::count(columns_, role, &SampleColumn::role) > 0; }

void Submission::choose_kind(const SubmissionWishes& wishes, const Placeholders& placeholders) {
  format_.kind = wishes.kind ? *wishes.kind : suggested_kind(placeholders, wishes.metric);
  has_plain_numbers_ = !placeholders.fractions;
  has_class_numbers_ = placeholders.class_numbers;
  const bool classes = format_.kind == Kind::predicted_class;
  if (classes && labels_.task == Task::regression && labels_.grades.empty())
    refuse(
        "--submit class: a regression has no classes, unless its labels are whole numbers.\nLeave --submit out to get "
        "its values.");
  if (!classes && labels_.classes.size() > 2 && !has_role(Role::one_class)) {
    refuse(
        "{}: has one column for {} classes, which can hold only the class.\nPass --submit class, or a sample with a "
        "column for each class.",
        sample_.string(), labels_.classes.size());
  }
  if (!wishes.kind && classes && !labels_.classes.empty() && !placeholders.stranger.empty() &&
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
std::optional<size_t> Submission::class_asked_for() const {
  if (format_.positive || labels_.classes.size() != 2) return format_.positive;
  const auto column = std::ranges::find(columns_, Role::label, &SampleColumn::role);
  if (column == columns_.end() || find_name(labels_.columns, column->name)) return std::nullopt;
  if (const std::optional<size_t> place = class_named_by(labels_.classes, column->name)) return place;
  const bool is_denied = denies(column->name, labels_.columns.front()) || denies(labels_.columns.front(), column->name);
  return labels_.task == Task::binary && is_denied ? std::optional<size_t>(0) : std::nullopt;
}

size_t Submission::positive() const {
  if (asked_class_) return *asked_class_;
  return labels_.task == Task::binary ? 1 : positive_among(labels_.classes, labels_.columns.front()).value_or(1);
}

void Submission::require_a_positive_class() const {
  const bool is_open = labels_.task == Task::binary ? labels_.positive_is_open
                                                    : !positive_among(labels_.classes, labels_.columns.front()) &&
                                                          labels_.classes[1] != "LABEL_1";
  if (!is_open || asked_class_) return;
  refuse(
      "{}: has one column for a probability, and nothing says whether that is of {} or of {}.\nPass --positive with "
      "the one that is meant.",
      sample_.string(), in_quotes(labels_.classes[0]), in_quotes(labels_.classes[1]));
}

Kind Submission::suggested_kind(const Placeholders& placeholders, std::string_view metric) const {
  if (!labels_.grades.empty() && metric == "qwk") return Kind::predicted_class;
  if (labels_.task == Task::regression || has_role(Role::one_class)) return Kind::probability;
  if (labels_.classes.size() > 2 || placeholders.other_classes) return Kind::predicted_class;
  if (placeholders.fractions) return Kind::probability;
  if (placeholders.zeros && placeholders.ones) return Kind::predicted_class;
  // A column of zeros comes with competitions of both kinds.
  if (std::ranges::any_of(kMetricsOfClasses, [&](std::string_view start) { return metric.starts_with(start); }))
    return Kind::predicted_class;
  refuse(
      "{}: does not show whether classes or probabilities are wanted.\nPass --submit class if it is scored by accuracy "
      "or F1, or --submit probability if by AUC or log loss.",
      sample_.string());
}

void Submission::match_rows(const SubmittedTable& table) {
  const std::string& name = id_column().name;
  if (const std::optional<StringList> own = ids_under(name, table)) {
    match_ids(*own, table.request.path, "its column " + in_quotes(name));
  } else if (table.request.id == table.id_name) {
    match_ids(table.ids, table.request.path, "its column " + in_quotes(table.id_name));
  } else {
    match_ids(table.ids, table.request.path, "its column \"id\", or else its row numbers from 0");
  }
}

void Submission::match_ids(const StringList& table_ids, const Path& table, std::string_view origin) {
  const auto refuse_id = [&](std::string_view id, std::string_view problem) {
    refuse(
        "{}: the id {} {} {}. The sample has {}, and the table {}.\nPass the sample that goes with this table, whose "
        "ids are {}; --id names another column.",
        sample_.string(), in_quotes(id), problem, table.string(), counted(static_cast<int64_t>(ids_.size()), "row"),
        with_commas(static_cast<int64_t>(table_ids.size())), origin);
  };
  const auto id_of = [&](size_t row) { return trimmed(table_ids[row]); };
  std::vector<size_t> sorted(table_ids.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, id_of);
  if (const auto twice = std::ranges::adjacent_find(sorted, {}, id_of); twice != sorted.end())
    refuse_id(id_of(*twice), "is repeated in");

  std::vector<bool> answered(table_ids.size());
  table_rows_.reserve(ids_.size());
  for (size_t row = 0; row < ids_.size(); ++row) {
    const std::string_view id = trimmed(ids_[row]);
    const auto found = std::ranges::lower_bound(sorted, id, {}, id_of);
    if (found == sorted.end() || id_of(*found) != id) refuse_id(id, "is not in");
    if (answered[*found]) refuse_id(id, "is repeated here, and not in");
    answered[*found] = true;
    table_rows_.push_back(*found);
  }
  for (size_t row = 0; row < answered.size(); ++row) {
    if (!answered[row]) refuse_id(id_of(row), "is missing here, and is in");
  }
}

std::string Submission::contents() const {
  if (format_.kind == Kind::predicted_class) return "classes";
  if (labels_.transform != LabelTransform::none && format_.kind == Kind::logit)
    return fmt::format("{} of the values", name_of(labels_.transform));
  if (labels_.task == Task::regression) return "values";
  const std::string numbers = format_.kind == Kind::logit ? "logits" : "probabilities";
  const bool of_one_class = labels_.classes.size() == 2 && !has_role(Role::one_class);
  return of_one_class ? numbers + " of " + in_quotes(labels_.classes[positive()]) : numbers;
}

void Submission::report(Observer& observer) const {
  observer.fact("submission", fmt::format("{}, for the {} of {}", contents(),
                                          counted(static_cast<int64_t>(ids_.size()), "row"), sample_.string()));
}

void Submission::write_cell(TableWriter& table, const SampleColumn& column, std::span<const float> logits,
                            std::span<const float> scores) const {
  const bool classes = format_.kind == Kind::predicted_class;
  const auto write_output = [&](size_t output) {
    table.number(format_.kind == Kind::logit ? logits[output] : scores[output]);
  };
  if (classes && labels_.task == Task::regression) {
    const auto [lowest, highest] = labels_.grades[column.number];
    return table.cell(
        fmt::format("{}", std::max(lowest, std::min<double>(highest, std::nearbyint(scores[column.number]))) + 0.0));
  }
  if (labels_.classes.empty())
    return classes ? table.cell(scores[column.number] >= format_.threshold ? "1" : "0") : write_output(column.number);

  const bool binary = labels_.task == Task::binary;
  const auto logit_of = [&](size_t one) { return one == 1 ? logits[0] : -logits[0]; };
  const auto probability_of = [&](size_t one) { return static_cast<float>(sigmoid(logit_of(one))); };
  size_t predicted = static_cast<size_t>(std::ranges::max_element(logits) - logits.begin());
  if (binary) predicted = probability_of(positive()) >= format_.threshold ? positive() : 1 - positive();
  // Beside the classes' own columns, the label's is the class. Alone, it may be the positive class's probability.
  if (column.role == Role::label && (classes || has_role(Role::one_class))) {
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

void Submission::write(TableWriter& table, std::span<const float> logits, Observer& observer) const {
  const size_t outputs = labels_.outputs();
  if (logits.size() != ids_.size() * outputs) fail("{}: its table has changed while it was read.", sample_.string());
  for (const SampleColumn& column : columns_) table.copied_cell(column.name);
  table.end_row();
  std::vector<float> scores(outputs);
  for (size_t row = 0; row < ids_.size(); ++row) {
    const std::span<const float> own = logits.subspan(table_rows_[row] * outputs, outputs);
    scores_from_logits(labels_, own, scores);
    for (const SampleColumn& column : columns_)
      column.role == Role::id ? table.copied_cell(ids_[row]) : write_cell(table, column, own, scores);
    table.end_row();
  }
  table.commit(observer);
  observer.fact("saved", fmt::format("{}, with {}", table.path().string(), contents()));
}

}  // namespace tightfit
