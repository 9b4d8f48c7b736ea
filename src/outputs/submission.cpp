#include "outputs/submission.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/sizes.h"
#include "base/wording.h"
#include "data/cells/column_names.h"
#include "data/cells/label_cells.h"
#include "data/files/file_checks.h"
#include "data/tables/table_reader.h"

namespace tightfit {
namespace {

using Kind = PredictionFormat::Kind;

// A table that was read without --id may still have the column that the sample names.
std::optional<StringList> ids_under(const std::string& name, const SubmittedTable& table) {
  if (table.samples_ids != nullptr) return *table.samples_ids;
  const TableRequest& request = table.request;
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

Submission::Submission(Sample sample, const SubmittedTable& table) : sample_(std::move(sample)) {
  const std::string& name = sample_.columns[sample_.id_column];
  const bool may_have_other_ids = table.request.id != table.id_name && table.request.header;
  if (sample_.best_of_group > 0) {
    match_groups(table);
  } else if (const std::optional<StringList> own = may_have_other_ids ? ids_under(name, table) : std::nullopt) {
    match_ids(*own, table.request.path, "its column " + in_quotes(name));
  } else if (table.request.id == table.id_name) {
    match_ids(table.ids, table.request.path, "its column " + in_quotes(table.id_name));
  } else {
    match_ids(table.ids, table.request.path, "its column \"id\", or else its row numbers from 0");
  }
  // The ids are the sample's, the table's, and maybe another column's. Then there are two orders of the rows.
  bytes_ = kGrowthFactor * (2 * sample_.ids.held_bytes() + table.ids.held_bytes()) + 3 * rows() * sizeof(size_t) +
           2 * kGrowthFactor * candidate_ids_.held_bytes();
}

void Submission::match_groups(const SubmittedTable& table) {
  const std::string& name = sample_.columns[sample_.id_column];
  const std::string file = table.request.path.string();
  const std::optional<StringList> groups = ids_under(name, table);
  if (!groups)
    refuse(
        "{}: has a row for each {}, and {} has no such column to read.\nPass the table that goes with this sample, as "
        "a file.",
        sample_.path.string(), in_quotes(name), file);
  if (folded_name(table.id_name) == folded_name(name) || !ids_under(std::string(table.id_name), table))
    refuse(
        "{}: lists each group's best candidates by their ids, and {} has no column of those.\nName it with --id COL.",
        sample_.path.string(), file);
  const auto group_of = [&](size_t row) { return trimmed((*groups)[row]); };
  std::vector<size_t> sorted(groups->size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::stable_sort(sorted, {}, group_of);
  std::vector<bool> answered(sorted.size());
  const auto refuse_group = [&](std::string_view id, std::string_view problem) {
    refuse("{}: the group {} {} {}.\nPass the sample that goes with this table.", sample_.path.string(), in_quotes(id),
           problem, file);
  };
  for (size_t row = 0; row < sample_.ids.size(); ++row) {
    const auto own = std::ranges::equal_range(sorted, trimmed(sample_.ids[row]), {}, group_of);
    if (own.empty()) refuse_group(sample_.ids[row], "is not in");
    if (answered[own.front()]) refuse_group(sample_.ids[row], "is repeated here, and is one group in");
    for (const size_t candidate : own) answered[candidate] = true;
    table_rows_.insert(table_rows_.end(), own.begin(), own.end());
    group_ends_.push_back(table_rows_.size());
  }
  for (size_t row = 0; row < answered.size(); ++row) {
    if (!answered[row]) refuse_group(group_of(row), "is missing here, and is in");
  }
  candidate_ids_ = table.ids;
}

std::string Submission::best_of(size_t group, const Outputs& logits) const {
  const size_t start = group == 0 ? 0 : group_ends_[group - 1];
  const auto own = std::span(table_rows_).subspan(start, group_ends_[group] - start);
  std::vector<size_t> ranked(own.begin(), own.end());
  std::ranges::stable_sort(ranked, std::greater{}, [&](size_t row) { return logits.row(row).front(); });
  std::string list;
  for (const size_t row : std::span(ranked).first(std::min(ranked.size(), sample_.best_of_group)))
    list.append(list.empty() ? "" : " ").append(candidate_ids_[row]);
  return list;
}

void Submission::match_ids(const StringList& table_ids, const Path& table, std::string_view origin) {
  const auto refuse_id = [&](std::string_view id, std::string_view problem) {
    refuse(
        "{}: the id {} {} {}. The sample has {}, and the table {}.\nPass the sample that goes with this table, whose "
        "ids are {}; --id names another column.",
        sample_.path.string(), in_quotes(id), problem, table.string(), counted(std::ssize(sample_.ids), "row"),
        with_commas(static_cast<int64_t>(table_ids.size())), origin);
  };
  const auto id_of = [&](size_t row) { return trimmed(table_ids[row]); };
  std::vector<size_t> sorted(table_ids.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, id_of);
  if (const auto twice = std::ranges::adjacent_find(sorted, {}, id_of); twice != sorted.end())
    refuse_id(id_of(*twice), "is repeated in");

  std::vector<bool> answered(table_ids.size());
  table_rows_.reserve(sample_.ids.size());
  for (size_t row = 0; row < sample_.ids.size(); ++row) {
    const std::string_view id = trimmed(sample_.ids[row]);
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

StringList Submission::ids_in_table_order() const {
  std::vector<uint32_t> of_row(rows());
  for (size_t place = 0; place < rows(); ++place)
    of_row[table_rows_[place]] = static_cast<uint32_t>(
        group_ends_.empty() ? place : std::ranges::upper_bound(group_ends_, place) - group_ends_.begin());
  StringList ids;
  for (const uint32_t row : of_row) ids.push_back(sample_.ids[row]);
  return ids;
}

void Submission::report(Observer& observer) const {
  observer.fact("submission", fmt::format("{}, for the {} of {}", sample_.contents,
                                          counted(std::ssize(sample_.ids), "row"), sample_.path.string()));
}

void Submission::write(TableWriter& table, const Outputs& logits, const Decisions* decisions,
                       Observer& observer) const {
  if (logits.rows() != rows()) fail("{}: its table has changed while it was read.", sample_.path.string());
  for (const std::string& name : sample_.columns) table.copied_cell(name);
  table.end_row();
  for (size_t row = 0; row < sample_.ids.size(); ++row) {
    if (sample_.best_of_group == 0) sample_.write_row(sample_.ids[row], logits.row(table_rows_[row]), decisions, table);
    for (size_t column = 0; sample_.best_of_group > 0 && column < sample_.columns.size(); ++column)
      column == sample_.id_column ? table.copied_cell(sample_.ids[row]) : table.cell(best_of(row, logits));
    table.end_row();
  }
  table.commit(observer);
  observer.fact("saved", fmt::format("{}, with {}", table.path().string(), sample_.contents));
}

std::optional<size_t> find_name(std::span<const std::string> names, std::string_view name) {
  if (const auto exact = std::ranges::find(names, name); exact != names.end()) return exact - names.begin();
  const std::string wanted = ascii_lowercase(trimmed(name));
  const auto is_alike = [&](const std::string& other) { return ascii_lowercase(trimmed(other)) == wanted; };
  if (std::ranges::count_if(names, is_alike) != 1) return std::nullopt;
  return std::ranges::find_if(names, is_alike) - names.begin();
}

}  // namespace tightfit
