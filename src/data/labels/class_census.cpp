#include "data/labels/class_census.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/reading_budget.h"
#include "data/cells/class_names.h"
#include "data/cells/column_names.h"
#include "data/labels/label_refusals.h"
#include "data/labels/tags.h"
#include "text/unicode.h"

namespace tightfit {
namespace {

// This covers a name's entry in a map, and in the lists that are made from it.
constexpr size_t kBytesPerName = 512;

// Matches numbers such as 1,5 or 12%, also with a typographic minus or space.
bool is_written_number(std::string_view name) {
  constexpr std::u32string_view kSymbols = U"0123456789+-.,%$()' \u2212\u2019\u20ac\u00a3";
  const std::string plain = text::to_normal_form(name, {.compatibility = true, .composed = true});
  for (size_t at = 0; at < plain.size();) {
    if (kSymbols.find(text::next_character(plain, at)) == std::u32string_view::npos) return false;
  }
  return true;
}

// Names that people would read as the same give the same result.
std::string as_read(std::string_view name) {
  std::string plain = folded_name(text::to_normal_form(name, {.compatibility = true, .composed = true}));
  const auto doubled = std::ranges::unique(plain, [](char a, char b) { return a == ' ' && b == ' '; });
  plain.erase(doubled.begin(), doubled.end());
  if (plain.size() > 1 && plain.back() == '.') plain.pop_back();
  return plain;
}

}  // namespace

ClassCensus::ClassCensus(const LabelSpool& labels, bool by_value) : labels_(labels) {
  labels.each_label([&](const LabelCells& block, size_t cell, size_t row) {
    auto name = names_.find(block.text(cell));
    if (name == names_.end()) {
      name = names_.emplace(block.text(cell), Use{row}).first;
      if (std::has_single_bit(names_.size()))
        require_room(names_.size() * (kBytesPerName + name->first.size()),
                     [&] { return block.place(cell) + ": the list of classes"; });
    }
    ++name->second.rows;
  });
  merge_spellings(by_value);
  std::vector<size_t> first_rows;
  first_rows.reserve(names_.size());
  for (const auto& [name, use] : names_) first_rows.push_back(use.first_row);
  std::ranges::sort(first_rows);
  if (first_rows.size() > 2) row_of_third_ = first_rows[2];
}

void ClassCensus::merge_spellings(bool by_value) {
  const auto any_name = [&](auto test) { return std::ranges::any_of(names_, test, &Names::value_type::first); };
  const bool has_words = any_name([](const std::string& name) { return !parse_number(name); });
  if (by_value && has_words) return;
  // Among codes with decimals, such as those of diagnoses, 250.0 and 250.00 differ as 1.1 and 1.10 do.
  const bool has_decimals = any_name([](const std::string& name) {
    const double value = parse_number(name).value_or(0);
    return value != std::floor(value);
  });
  std::map<std::string, std::pair<std::string, Use>> by_key;
  for (const auto& [name, use] : names_) {
    const std::string spelling = by_value ? fmt::format("{}", parse_number(name).value_or(0)) : name;
    const std::string key = has_decimals && spelling.ends_with("00") ? spelling : class_key(spelling);
    auto& [first, total] = by_key.try_emplace(key, spelling, Use{use.first_row}).first->second;
    if (use.first_row < total.first_row) first = spelling;
    total = {std::min(total.first_row, use.first_row), total.rows + use.rows};
  }
  names_.clear();
  for (auto& [key, entry] : by_key) names_.insert(std::move(entry));
}

std::vector<std::string> ClassCensus::classes() const {
  std::vector<std::string> classes;
  classes.reserve(names_.size());
  for (const auto& [name, use] : names_) classes.push_back(name);
  sort_classes(classes);
  return classes;
}

void ClassCensus::refuse_cell(size_t row, std::string_view problem, std::string_view remedy) const {
  refuse("{}: {} {}.\n{}, or pass {}.", place_of(labels_, row), quoted_label(labels_, row), problem, remedy,
         kTreatAsNames);
}

void ClassCensus::refuse_tags() const {
  const std::vector<std::string> cells = classes();
  const std::optional<size_t> place = cell_with_tags(cells);
  if (!place) return;
  const std::string& cell = cells[*place];
  // Class numbers have no sign and no grouped digits, so such a column holds amounts, which get their own error.
  const auto is_an_amount = [](const std::string& name) {
    return name.find_first_not_of("0123456789, ") != std::string::npos;
  };
  if (std::ranges::all_of(cells, is_written_number) && std::ranges::any_of(cells, is_an_amount) && cells.size() > 2)
    return;
  refuse_cell(
      names_.at(cell).first_row, "seems to hold several tags",
      fmt::format(
          "Pass --task multilabel for one label a tag{}",
          is_written_number(cell) && cell.find(',') != std::string::npos ? ", --decimal comma if it is a number" : ""));
}

void ClassCensus::refuse_written_numbers() const {
  const auto odd = std::ranges::find_if(names_, [](const auto& name) { return !parse_number(name.first); });
  if (odd != names_.end() && names_.size() > 2 &&
      std::ranges::all_of(names_, is_written_number, &Names::value_type::first)) {
    refuse_cell(odd->second.first_row, "is not a plain number",
                "Write numbers like -1234.5, with no unit and no mark between thousands, pass --decimal comma if that "
                "is their decimal mark");
  }
}

void ClassCensus::refuse_doubtful_names() const {
  refuse_written_numbers();
  if (names_.size() > kMostNumberedClasses && 2 * names_.size() > labels_.rows()) {
    refuse_column(labels_, fmt::format("{} rows hold {} different names", labels_.rows(), names_.size()),
                  fmt::format("Check --label, or pass {}", kTreatAsNames));
  }
  std::map<std::string, size_t> folded;
  for (const auto& [name, use] : names_) {
    if (means_missing(name) && folded_name(name) != "none")
      refuse_cell(use.first_row, "may mean that the row has no label",
                  fmt::format("Pass --missing-label {} to leave such rows out", in_quotes(name)));
    const auto [twin, is_new] = folded.emplace(as_read(name), use.first_row);
    if (is_new) continue;
    const auto [earlier, later] = std::minmax(twin->second, use.first_row);
    refuse_cell(later,
                fmt::format("differs from {} only in case, spaces, a last period or its Unicode form",
                            quoted_label(labels_, earlier)),
                "Correct the row");
  }
}

std::string ClassCensus::note() const {
  std::vector<std::string> lone;
  for (const auto& [name, use] : names_) {
    if (use.rows == 1) lone.emplace_back(name);
  }
  return lone.empty() ? "" : fmt::format("A class with only one row may be a misspelling: {}.", quoted_list(lone));
}

}  // namespace tightfit
