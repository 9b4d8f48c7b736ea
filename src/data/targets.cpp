#include "data/targets.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit {
namespace {

// Soft targets are often rounded to two digits.
constexpr double kSumTolerance = 0.05;

bool is_zero_and_one(const std::vector<std::string>& classes) {
  return std::ranges::min(classes) == "0" && std::ranges::max(classes) == "1";
}

void normalise(std::span<float> shares, const LabelCells& labels, size_t row) {
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (std::abs(sum - 1) > kSumTolerance) {
    refuse(
        "{}: the labels add up to {:.4g}, and the shares of a multiclass row must add up to 1.\n"
        "Correct the row, or pass --task multilabel.",
        labels.row_place(row), sum);
  }
  for (float& share : shares) share = static_cast<float>(share / sum);
}

}  // namespace

Targets::Targets(LabelScheme scheme) : scheme_(std::move(scheme)), columns_(scheme_.columns.size()) {}

void Targets::append(const LabelSpool& labels) {
  values_.reserve(values_.size() + labels.rows() * labels.width());
  labels.any_block([&](const LabelCells& block) {
    append(block);
    return false;
  });
}

void Targets::append(const LabelCells& labels) {
  if (holds_class_numbers() || (scheme_.task == Task::binary && !is_zero_and_one(scheme_.classes))) {
    append_classes(labels);
  } else {
    append_numbers(labels);
  }
}

void Targets::record_grades() {
  if (scheme_.task != Task::regression || !are_whole_numbers()) return;
  for (size_t output = 0; output < outputs(); ++output)
    scheme_.grades.push_back({column(output).lowest, column(output).highest});
}

float Targets::label(size_t row, size_t output) const {
  if (holds_class_numbers()) return largest(row) == output ? 1 : 0;
  return values_[row * outputs() + output];
}

bool Targets::has_a_label(size_t row) const {
  const auto cells = std::span(values_).subspan(row * columns_.size(), columns_.size());
  return !std::ranges::all_of(cells, [](float value) { return std::isnan(value); });
}

size_t Targets::largest(size_t row) const {
  if (holds_class_numbers()) return static_cast<size_t>(values_[row]);
  const auto values = std::span(values_).subspan(row * outputs(), outputs());
  return static_cast<size_t>(std::ranges::max_element(values) - values.begin());
}

bool Targets::are_whole_numbers() const { return std::ranges::all_of(columns_, &Column::whole); }

int64_t Targets::missing_labels() const {
  int64_t missing = 0;
  for (const Column& one : columns_) missing += one.missing;
  return missing;
}

std::string Targets::note_on_missing(std::string_view file) const {
  if (missing_labels() == 0) return "";
  int64_t unlabelled = 0;
  for (size_t row = 0; row < rows(); ++row) unlabelled += has_a_label(row) ? 0 : 1;
  const auto most = std::ranges::max_element(columns_, {}, &Column::missing);
  return fmt::format("{}: the loss and the metrics leave out {} of {}, with {} in {}.{}", file,
                     counted(missing_labels(), "missing label"), with_commas(std::ssize(values_)),
                     with_commas(most->missing), in_quotes(scheme_.columns[most - columns_.begin()]),
                     unlabelled == 0 ? "" : fmt::format(" All are missing in {}.", counted(unlabelled, "row")));
}

void Targets::append_classes(const LabelCells& labels) {
  const std::vector<std::string>& classes = scheme_.classes;
  const bool by_position = scheme_.accepts_positions && std::ranges::none_of(classes, [](const std::string& name) {
                             return parse_number(name).has_value();
                           });
  std::map<std::string, size_t, std::less<>> numbers;
  for (size_t i = 0; i < classes.size(); ++i) {
    numbers.emplace(classes[i], i);
    if (by_position) numbers.emplace(std::to_string(i), i);
  }
  const auto is_truth = [](const std::string& name) { return parse_yes_or_no(name).has_value(); };
  const bool are_truths = classes.size() == 2 && std::ranges::all_of(classes, is_truth);
  for (size_t i = 0; are_truths && i < classes.size(); ++i)
    numbers.emplace(class_name(parse_yes_or_no(classes[i]).value_or(0)), i);
  for (size_t cell = 0; cell < labels.cells.size(); ++cell) {
    auto found = numbers.find(labels.text(cell));
    if (found == numbers.end()) {
      if (const auto value = are_truths ? parse_yes_or_no(labels.text(cell)) : labels.number(cell))
        found = numbers.find(class_name(*value));
    }
    if (found == numbers.end()) {
      refuse("{}: {} is not one of the model's classes, {}.\nCorrect the row, or train on that class too.",
             labels.place(cell), in_quotes(labels.text(cell)), quoted_list(classes));
    }
    values_.push_back(static_cast<float>(found->second));
  }
}

void Targets::append_numbers(const LabelCells& labels) {
  const bool zero_is_positive = scheme_.task == Task::binary && scheme_.classes[1] == "0";
  const size_t width = labels.columns.size();
  for (size_t cell = 0; cell < labels.cells.size(); ++cell) {
    Column& seen = columns_[cell % width];
    if (labels.is_missing(cell)) {
      if (scheme_.task == Task::multiclass) {
        refuse(
            "{}: the label is missing, and a multiclass row needs the share of every class.\nFill it in, or pass "
            "--task multilabel.",
            labels.place(cell));
      }
      values_.push_back(std::numeric_limits<float>::quiet_NaN());
      ++seen.missing;
      continue;
    }
    std::optional<double> value = labels.number(cell);
    if (!value && scheme_.task != Task::regression) value = parse_truth(labels.text(cell));
    if (!value) {
      const bool has_comma = labels.text(cell).find(',') != std::string_view::npos;
      refuse("{}: {} is not a number, and this {} task needs one.\nCorrect the row{}.", labels.place(cell),
             in_quotes(labels.text(cell)), name_of(scheme_.task),
             has_comma ? ", or pass --decimal comma if that is the numbers' mark" : "");
    }
    if (scheme_.task != Task::regression && (*value < 0 || *value > 1)) {
      refuse(
          "{}: {} is outside 0 to 1, so it is no target of a {} task.\nCorrect the row, or train with --task "
          "regression.",
          labels.place(cell), in_quotes(labels.text(cell)), name_of(scheme_.task));
    }
    if (std::abs(*value) > std::numeric_limits<float>::max()) {
      refuse("{}: {} is too large for a 32-bit float.\nScale the labels down.", labels.place(cell),
             in_quotes(labels.text(cell)));
    }
    if (!can_take(scheme_.transform, static_cast<float>(*value))) {
      refuse(
          "{}: {} cannot take {}, since it needs a value above -1.\nCorrect the row, or train without "
          "--label-transform.",
          labels.place(cell), name_of(scheme_.transform), in_quotes(labels.text(cell)));
    }
    values_.push_back(static_cast<float>(zero_is_positive ? 1 - *value : *value));
    seen.lowest = std::min(seen.lowest, values_.back());
    seen.highest = std::max(seen.highest, values_.back());
    seen.whole &= *value == std::floor(*value);
    if (scheme_.task == Task::multiclass && (cell + 1) % width == 0) {
      normalise(std::span(values_).last(width), labels, cell / width);
    }
  }
}

}  // namespace tightfit
