#include "data/labels/targets.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/reading_budget.h"
#include "base/wording.h"
#include "data/labels/label_spelling.h"
#include "data/labels/placeholders.h"
#include "data/labels/tags.h"

namespace tightfit {
namespace {

// Soft targets are often rounded to two digits.
constexpr double kSumTolerance = 0.05;

// A ClassLabel is read as numbers only if the model identifies classes by number, and no name contradicts them.
bool wants_numbers(const LabelCells& labels, const LabelScheme& scheme) {
  const std::optional<ConvertedTable::Classes> declared = declared_classes(labels);
  if (!declared || !scheme.tag_column.empty() || scheme.task == TaskKind::choice) return false;
  if (scheme.classes.empty()) return true;
  const ClassIndex index(scheme.classes);
  bool shares_a_name = false;
  for (size_t number = 0; number < declared->names.size(); ++number) {
    std::optional<size_t> place = index.find(declared->names[number]);
    shares_a_name |= place.has_value();
    if (!place) place = class_of_like_meaning(scheme.classes, declared->names[number]);
    if (scheme.accepts_positions && place && place != number) return false;
  }
  return scheme.accepts_positions || (!shares_a_name && parse_number(scheme.classes.front()));
}

std::string remedy_for_stranger(std::string_view text, std::string_view otherwise) {
  if (!is_placeholder(text) && !means_missing(text)) return std::string(otherwise);
  return fmt::format("If it stands for no label, pass --missing-label {}", printable(text));
}

// Tests the label as it is written, since every large 32-bit float is a whole number.
bool is_whole(const LabelCells& labels, size_t cell) {
  const double value = parse_number(labels.cells[cell]).value_or(0);
  return value == std::floor(value);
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

Targets::Targets(LabelScheme scheme) : scheme_(std::move(scheme)), columns_(width()) {
  const std::vector<std::string>& names = holds_tags() ? scheme_.columns : scheme_.classes;
  index_.emplace(names);
  has_numbered_names_ =
      std::ranges::any_of(names, [](const std::string& name) { return parse_number(name).has_value(); });
}

void Targets::append(const LabelSpool& labels) {
  const size_t count = values_.size() + labels.rows() * width();
  require_room(count * sizeof(float), [&] {
    return fmt::format("{}: the table of {} labels a row", labels.heading().file,
                       with_commas(static_cast<int64_t>(width())));
  });
  values_.reserve(count);
  labels.any_block([&](const LabelCells& block) {
    append(block);
    return false;
  });
  tags_.shrink_to_fit();
  tag_ends_.shrink_to_fit();
}

void Targets::append(const LabelCells& labels) {
  if (labels.lines.empty()) return;
  if (labels.is_respelled) return append_respelled(labels);
  append_respelled(respelled(labels, {scheme_.missing, wants_numbers(labels, scheme_)}));
}

void Targets::append(std::span<const WordTag> words) {
  if (!words.empty() && std::ranges::all_of(words, &WordTag::is_missing)) {
    append_missing(0);
  } else {
    values_.push_back(0);
  }
  word_tags_.insert(word_tags_.end(), words.begin(), words.end());
  word_ends_.push_back(word_tags_.size());
}

void Targets::append_row(std::span<const float> labels) {
  if (holds_class_numbers() || holds_tags()) {
    const auto largest = static_cast<float>(std::ranges::max_element(labels) - labels.begin());
    std::isnan(labels.front()) ? append_missing(0) : values_.push_back(holds_tags() ? 0 : largest);
    for (uint32_t tag = 0; holds_tags() && tag < labels.size(); ++tag) {
      if (labels[tag] > 0) tags_.push_back(tag);
    }
    if (holds_tags()) tag_ends_.push_back(static_cast<uint32_t>(tags_.size()));
    return;
  }
  for (size_t output = 0; output < labels.size(); ++output) {
    const float value = labels[output];
    if (std::isnan(value)) {
      append_missing(output);
      continue;
    }
    values_.push_back(value);
    Column& seen = columns_[output];
    seen = {seen.missing, std::min(seen.lowest, value), std::max(seen.highest, value),
            seen.whole && value == std::floor(value)};
  }
}

std::span<const WordTag> Targets::words_of(size_t row) const {
  const size_t start = row == 0 ? 0 : word_ends_[row - 1];
  return std::span(word_tags_).subspan(start, word_ends_[row] - start);
}

void Targets::append_respelled(const LabelCells& labels) {
  if (holds_tags()) {
    append_tags(labels);
  } else if (holds_class_numbers() || (scheme_.task == TaskKind::binary && !scheme_.is_zero_and_one())) {
    append_classes(labels);
  } else {
    append_numbers(labels);
  }
}

void Targets::record_grades() {
  if (scheme_.task != TaskKind::regression || !are_whole_numbers()) return;
  for (size_t output = 0; output < outputs(); ++output)
    scheme_.grades.push_back({column(output).lowest, column(output).highest});
}

float Targets::label(size_t row, size_t output) const {
  if (!holds_class_numbers() && !holds_tags()) return values_[row * outputs() + output];
  if (std::isnan(values_[row])) return values_[row];
  return (holds_tags() ? std::ranges::binary_search(tags_of(row), output) : largest(row) == output) ? 1 : 0;
}

void Targets::write(size_t row, std::span<float> out) const {
  if (!holds_class_numbers() && !holds_tags()) {
    for (size_t output = 0; output < out.size(); ++output) out[output] = at(row, output);
    return;
  }
  std::ranges::fill(out, has_a_label(row) ? 0 : values_[row]);
  if (!has_a_label(row)) return;
  if (holds_class_numbers()) out[largest(row)] = 1;
  for (const uint32_t tag : holds_tags() ? tags_of(row) : std::span<const uint32_t>()) out[tag] = 1;
}

std::span<const uint32_t> Targets::tags_of(size_t row) const {
  const uint32_t start = row == 0 ? 0 : tag_ends_[row - 1];
  return std::span(tags_).subspan(start, has_a_label(row) ? tag_ends_[row] - start : 0);
}

bool Targets::has_a_label(size_t row) const {
  const auto cells = std::span(values_).subspan(row * width(), width());
  return !std::ranges::all_of(cells, [](float value) { return std::isnan(value); });
}

void Targets::leave_unscored(const std::vector<bool>& rows) {
  unscored_.resize(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) unscored_[row] = unscored_[row] || rows[row];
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
  if (width() == 1) {
    return fmt::format("{}: the loss and the metrics leave out {} of {}, whose label is missing.", file,
                       with_commas(missing_labels()), counted(std::ssize(values_), "row"));
  }
  int64_t unlabelled = 0;
  for (size_t row = 0; row < rows(); ++row) unlabelled += has_a_label(row) ? 0 : 1;
  const auto most = std::ranges::max_element(columns_, {}, &Column::missing);
  return fmt::format("{}: the loss and the metrics leave out {} of {}, with {} in {}.{}", file,
                     counted(missing_labels(), "missing label"), with_commas(std::ssize(values_)),
                     with_commas(most->missing), in_quotes(scheme_.columns[most - columns_.begin()]),
                     unlabelled == 0 ? "" : fmt::format(" All are missing in {}.", counted(unlabelled, "row")));
}

std::optional<size_t> Targets::find_class(std::string_view text) const {
  if (const std::optional<size_t> place = index_->find(text)) return place;
  if (const auto named = std::ranges::find(scheme_.choices, text); named != scheme_.choices.end())
    return named - scheme_.choices.begin();
  const std::optional<double> value = parse_number(text);
  if (value && scheme_.classes_are_values) return index_->find(fmt::format("{}", *value));
  const auto count = static_cast<double>(holds_tags() ? outputs() : scheme_.classes.size());
  const bool is_a_position = value >= 0.0 && value < count && *value == std::floor(*value);
  if (scheme_.accepts_positions && !has_numbered_names_ && is_a_position) return static_cast<size_t>(*value);
  if (const std::string* name = scheme_.numbered_class(value); name != nullptr && !has_numbered_names_)
    return index_->find(*name);
  return scheme_.accepts_positions ? class_of_like_meaning(scheme_.classes, text) : std::nullopt;
}

void Targets::append_missing(size_t column) {
  values_.push_back(std::numeric_limits<float>::quiet_NaN());
  ++columns_[column].missing;
}

void Targets::append_classes(const LabelCells& labels) {
  for (size_t cell = 0; cell < labels.cells.size(); ++cell) {
    if (labels.is_missing(cell)) {
      append_missing(0);
    } else if (const std::optional<size_t> place = find_class(labels.text(cell))) {
      values_.push_back(static_cast<float>(*place));
    } else if (scheme_.task == TaskKind::choice) {
      refuse("{}: the answer {} is none of the choices, which the labels call {}.\n{}.", labels.place(cell),
             in_quotes(labels.text(cell)), quoted_list(scheme_.classes),
             remedy_for_stranger(labels.text(cell), "Correct the row, or name all the columns in --choices"));
    } else {
      refuse("{}: {} is not one of the model's classes, {}.\n{}.", labels.place(cell), in_quotes(labels.text(cell)),
             quoted_list(scheme_.classes),
             remedy_for_stranger(labels.text(cell), "Correct the row, or train on that class too"));
    }
  }
}

void Targets::append_tags(const LabelCells& labels) {
  for (size_t cell = 0; cell < labels.cells.size(); ++cell) {
    const auto start = std::ssize(tags_);
    if (labels.is_missing(cell)) {
      append_missing(0);
    } else {
      values_.push_back(0);
      for (const std::string& tag : split_tags(labels.cells[cell], *index_)) {
        const std::optional<size_t> place = find_class(tag);
        if (!place) {
          refuse("{}: {} is not one of the model's tags, {}.\n{}.", labels.place(cell), in_quotes(tag),
                 quoted_list(scheme_.columns), remedy_for_stranger(tag, "Correct the row, or train on that tag too"));
        }
        tags_.push_back(static_cast<uint32_t>(*place));
      }
    }
    std::sort(tags_.begin() + start, tags_.end());
    tags_.erase(std::unique(tags_.begin() + start, tags_.end()), tags_.end());
    tag_ends_.push_back(static_cast<uint32_t>(tags_.size()));
  }
}

float Targets::number_in(const LabelCells& labels, size_t cell) const {
  const std::string_view text = labels.text(cell);
  std::optional<double> value = labels.number(cell);
  if (!value && scheme_.task != TaskKind::regression) value = parse_truth(text);
  if (!value) {
    const bool has_comma = text.find(',') != std::string_view::npos;
    refuse("{}: {} is not a number, and this {} task needs one.\n{}.", labels.place(cell), in_quotes(text),
           name_of(scheme_.task),
           remedy_for_stranger(text, has_comma ? "Correct the row, or pass --decimal comma if that is the numbers' mark"
                                               : "Correct the row"));
  }
  if (scheme_.ranks() && *value < 0) {
    refuse("{}: {} is below 0, and a candidate's grade is 0 or more.\n{}.", labels.place(cell), in_quotes(text),
           remedy_for_stranger(text, "Give 0 to a candidate that is not relevant"));
  }
  if (scheme_.task != TaskKind::regression && !scheme_.ranks() && (*value < 0 || *value > 1)) {
    refuse("{}: {} is outside 0 to 1, so it is no target of a {} task.\n{}.", labels.place(cell), in_quotes(text),
           name_of(scheme_.task), remedy_for_stranger(text, "Correct the row, or train with --task regression"));
  }
  if (std::abs(*value) > std::numeric_limits<float>::max())
    refuse("{}: {} is too large for a 32-bit float.\nScale the labels down.", labels.place(cell), in_quotes(text));
  if (!can_take(scheme_.transform, static_cast<float>(*value))) {
    refuse(
        "{}: {} cannot take {}, since it needs a value above -1.\nCorrect the row, or train without --label-transform.",
        labels.place(cell), name_of(scheme_.transform), in_quotes(text));
  }
  const bool zero_is_positive = scheme_.task == TaskKind::binary && class_key(scheme_.classes[1]) == "0";
  return static_cast<float>(zero_is_positive ? 1 - *value : *value);
}

// A table that has only some of the model's labels gives them by name.
void Targets::append_numbers(const LabelCells& labels) {
  const size_t given = labels.columns.size();
  std::vector<size_t> places(given);
  std::iota(places.begin(), places.end(), 0);
  if (given != width()) {
    const ClassIndex outputs(scheme_.columns);
    std::ranges::transform(labels.columns, places.begin(),
                           [&](const std::string& name) { return outputs.find(name).value(); });
  }
  for (size_t row = 0; row < labels.lines.size(); ++row) {
    values_.resize(values_.size() + width(), std::numeric_limits<float>::quiet_NaN());
    const std::span<float> values = std::span(values_).last(width());
    for (size_t column = 0; column < given; ++column) {
      const size_t cell = row * given + column;
      Column& seen = columns_[places[column]];
      if (labels.is_missing(cell) && scheme_.task == TaskKind::multiclass) {
        refuse(
            "{}: the label is missing, and a multiclass row needs the share of every class.\nFill it in, or pass "
            "--task multilabel.",
            labels.place(cell));
      }
      if (labels.is_missing(cell) || (given < width() && means_missing(labels.cells[cell]))) {
        ++seen.missing;
        continue;
      }
      const float value = values[places[column]] = number_in(labels, cell);
      seen = {seen.missing, std::min(seen.lowest, value), std::max(seen.highest, value),
              seen.whole && is_whole(labels, cell)};
    }
    if (scheme_.task == TaskKind::multiclass) normalise(values, labels, row);
  }
}

}  // namespace tightfit
