#include "outputs/submission.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/sizes.h"
#include "base/wording.h"
#include "data/cells/label_cells.h"
#include "data/files/file_checks.h"
#include "data/tables/table_reader.h"

namespace tightfit {
namespace {

using Kind = PredictionFormat::Kind;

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

Submission::Submission(Sample sample, const SubmittedTable& table) : sample_(std::move(sample)) {
  const std::string& name = sample_.columns[sample_.id_column];
  if (const std::optional<StringList> own = ids_under(name, table)) {
    match_ids(*own, table.request.path, "its column " + in_quotes(name));
  } else if (table.request.id == table.id_name) {
    match_ids(table.ids, table.request.path, "its column " + in_quotes(table.id_name));
  } else {
    match_ids(table.ids, table.request.path, "its column \"id\", or else its row numbers from 0");
  }
  // The ids are the sample's, the table's, and maybe another column's. Then there are two orders of the rows.
  bytes_ = kGrowthFactor * (2 * sample_.ids.held_bytes() + table.ids.held_bytes()) + 3 * rows() * sizeof(size_t);
}

void Submission::match_ids(const StringList& table_ids, const Path& table, std::string_view origin) {
  const auto refuse_id = [&](std::string_view id, std::string_view problem) {
    refuse(
        "{}: the id {} {} {}. The sample has {}, and the table {}.\nPass the sample that goes with this table, whose "
        "ids are {}; --id names another column.",
        sample_.path.string(), in_quotes(id), problem, table.string(), counted(static_cast<int64_t>(rows()), "row"),
        with_commas(static_cast<int64_t>(table_ids.size())), origin);
  };
  const auto id_of = [&](size_t row) { return trimmed(table_ids[row]); };
  std::vector<size_t> sorted(table_ids.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, id_of);
  if (const auto twice = std::ranges::adjacent_find(sorted, {}, id_of); twice != sorted.end())
    refuse_id(id_of(*twice), "is repeated in");

  std::vector<bool> answered(table_ids.size());
  table_rows_.reserve(rows());
  for (size_t row = 0; row < rows(); ++row) {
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

void Submission::report(Observer& observer) const {
  observer.fact("submission", fmt::format("{}, for the {} of {}", sample_.contents,
                                          counted(static_cast<int64_t>(rows()), "row"), sample_.path.string()));
}

void Submission::write(TableWriter& table, const Outputs& logits, Observer& observer) const {
  if (logits.rows() != rows()) fail("{}: its table has changed while it was read.", sample_.path.string());
  for (const std::string& name : sample_.columns) table.copied_cell(name);
  table.end_row();
  for (size_t row = 0; row < rows(); ++row) {
    sample_.write_row(sample_.ids[row], logits.row(table_rows_[row]), table);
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
