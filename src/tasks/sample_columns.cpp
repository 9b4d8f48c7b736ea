#include "tasks/sample_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/class_names.h"
#include "data/cells/label_cells.h"
#include "outputs/submission.h"

namespace tightfit {
namespace {

using Role = SampleColumn::Role;
using Meaning = std::pair<Role, size_t>;

// A column such as 1 is matched with the class 1.0 only up to this many classes, since each match takes a pass.
constexpr size_t kMostSpelledAnew = 256;

// Finds the class at the end of a name such as "class_3" or "winner_model_a". The longest that fits is the one meant.
std::optional<size_t> class_at_the_end(std::span<const std::string> classes, std::string_view name) {
  for (size_t start = 1; start < name.size(); ++start) {
    if (std::string_view("_-. ").find(name[start - 1]) == std::string_view::npos) continue;
    if (const std::optional<size_t> found = find_name(classes, name.substr(start))) return found;
  }
  return std::nullopt;
}

// Finds a ClassLabel's class by its number, in a name such as "2" or "class_2".
std::optional<size_t> class_by_number(const LabelScheme& labels, std::string_view name) {
  const std::string* known = labels.numbered_class(parse_number(name.substr(name.find_last_of("_- ") + 1)));
  return known != nullptr ? find_name(labels.classes, *known) : std::nullopt;
}

std::optional<Meaning> meaning_by_name(std::string_view name, const LabelScheme& labels, size_t predicted_columns) {
  // With a column for each class, one that is named as both the label and a class is the class's.
  const bool is_a_class = predicted_columns == labels.classes.size() && find_name(labels.classes, name);
  if (!is_a_class && (!labels.has_one_class() || labels.columns.size() == 1)) {
    if (const auto label = find_name(labels.columns, name)) return Meaning{Role::label, *label};
  }
  std::optional<size_t> found = find_name(labels.classes, name);
  if (!found && ascii_lowercase(name).starts_with("p_")) found = find_name(labels.classes, name.substr(2));
  if (!found && predicted_columns == labels.classes.size()) found = class_at_the_end(labels.classes, name);
  if (!found && labels.classes.size() <= kMostSpelledAnew) found = ClassIndex(labels.classes).find(name);
  if (!found && predicted_columns == labels.classes.size()) found = class_by_number(labels, name);
  return found ? std::optional(Meaning{Role::one_class, *found}) : std::nullopt;
}

// Nothing says that several columns stand in the order of ours, so only a sample's single one may have any name.
std::optional<Meaning> meaning_of_the_only_column(const LabelScheme& labels, size_t predicted_columns) {
  if (predicted_columns != 1 || (!labels.has_one_class() && labels.outputs() != 1)) return std::nullopt;
  return Meaning{Role::label, 0};
}

std::string expected_columns(const LabelScheme& labels) {
  if (labels.classes.empty()) return "a column for each label that it wants, of " + quoted_list(labels.columns);
  return fmt::format("one column{}, or one for each of the classes {}",
                     labels.columns.size() == 1 ? " for " + in_quotes(labels.columns[0]) : "",
                     quoted_list(labels.classes));
}

size_t id_column(std::span<const std::string> names, std::string_view id_name, const LabelScheme& labels) {
  if (const std::optional<size_t> named = find_name(names, id_name)) return *named;
  const auto is_free = [&](const std::string& name) { return !meaning_by_name(name, labels, names.size() - 1); };
  return static_cast<size_t>(std::ranges::find_if(names, is_free) - names.begin());
}

}  // namespace

std::vector<SampleColumn> match_columns(const Path& sample, std::span<const std::string> names,
                                        std::string_view id_name, const LabelScheme& labels) {
  const auto refuse_columns = [&] {
    refuse(
        "{}: its columns, {}, do not match the predictions.\nExpected an id column, then {}. Columns are matched by "
        "name, so rename the sample's or the labels.",
        sample.string(), quoted_list(names), expected_columns(labels));
  };
  const size_t id = id_column(names, id_name, labels);
  const size_t count = names.size() - 1;
  if (count == 0 || id == names.size()) refuse_columns();

  std::vector<SampleColumn> columns(names.size());
  std::set<Meaning> meanings;

  for (size_t i = 0; i < names.size(); ++i) {
    columns[i].name = names[i];
    if (i == id) continue;
    const std::optional<Meaning> named = meaning_by_name(names[i], labels, count);
    const std::optional<Meaning> meaning = named ? named : meaning_of_the_only_column(labels, count);
    if (!meaning || !meanings.insert(*meaning).second) refuse_columns();
    columns[i] = {names[i], meaning->first, meaning->second};
  }

  return columns;
}

}  // namespace tightfit
