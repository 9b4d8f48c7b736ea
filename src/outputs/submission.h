// Writes predictions in the columns and the row order of a competition's sample submission.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/observer.h"
#include "data/cells/string_list.h"
#include "data/rows/row_source.h"
#include "metrics/outputs.h"
#include "outputs/prediction_file.h"
#include "outputs/table_writer.h"

namespace tightfit {

struct SubmissionSettings {
  Path sample;
  std::optional<PredictionFormat::Kind> kind;  // else as the sample suggests
  double threshold = 0.5;
  std::string metric;              // the run's, which decides when the sample does not
  std::optional<size_t> positive;  // see `PredictionFormat::positive`
};

// Refuses --submit without a sample.
void check_submit(std::string_view submit, std::string_view sample);
// Returns nothing when --submit is empty.
std::optional<PredictionFormat::Kind> submitted_kind(std::string_view submit);

// Returns the index of `name` in `names`. Letter case counts only where it tells two of them apart.
std::optional<size_t> find_name(std::span<const std::string> names, std::string_view name);

// Holds a sample submission, and the task's way of filling it.
struct Sample {
  Path path;
  std::vector<std::string> columns;
  size_t id_column = 0;
  StringList ids;
  std::string contents;  // what the cells will hold, such as "classes"
  // Writes every cell of one row.
  std::function<void(std::string_view id, std::span<const float> logits, const Decisions* decisions,
                     TableWriter& table)>
      write_row;
  // If this is above 0, the sample's ids are those of groups. Its other column then gets the ids of so many of each
  // group's rows, from the highest logit down, and `write_row` is not used.
  size_t best_of_group = 0;
};

// A submission has one row for each row of this table, or for each of its groups.
struct SubmittedTable {
  const TableRequest& request;
  std::string_view id_name;
  const StringList& ids;
  // If the table is no longer at hand, these are its cells under the id column of the sample.
  const StringList* samples_ids = nullptr;
};

class Submission {
 public:
  // Refuses a sample whose ids are not the table's.
  Submission(Sample sample, const SubmittedTable& table);

  // Returns the count of the table's rows.
  size_t rows() const { return table_rows_.size(); }
  // Returns its peak memory, which includes what its construction takes.
  size_t bytes() const { return bytes_; }
  // Says whether it will hold classes or probabilities.
  void report(Observer& observer) const;

  // Returns the sample's id for each row of the table.
  StringList ids_in_table_order() const;
  // Fills and commits `table`. `logits` are those of all the table's rows, in the table's order. `decisions` may be
  // null.
  void write(TableWriter& table, const Outputs& logits, const Decisions* decisions, Observer& observer) const;

 private:
  void match_ids(const StringList& table_ids, const Path& table, std::string_view origin);

  void match_groups(const SubmittedTable& table);
  std::string best_of(size_t group, const Outputs& logits) const;

  Sample sample_;
  std::vector<size_t> table_rows_;  // the table's row for each row of the sample, or its rows for each group in turn
  std::vector<size_t> group_ends_;
  StringList candidate_ids_;
  size_t bytes_ = 0;
};

}  // namespace tightfit
