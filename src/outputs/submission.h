#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/observer.h"
#include "data/rows/row_source.h"
#include "outputs/prediction_file.h"
#include "outputs/sample_columns.h"

namespace tightfit {

struct SubmissionWishes {
  Path sample;
  std::optional<PredictionFormat::Kind> kind;  // else as the sample suggests
  double threshold = 0.5;
  std::string metric;              // the run's, which decides when the sample does not
  std::optional<size_t> positive;  // as in `PredictionFormat`
};

// Refuses --submit without a sample.
void check_submit(std::string_view submit, std::string_view sample);
// Nothing when --submit is empty.
std::optional<PredictionFormat::Kind> submitted_kind(std::string_view submit);

// The table whose rows a submission answers.
struct SubmittedTable {
  const TableRequest& request;
  std::string_view id_name;
  const StringList& ids;
};

// A table's predictions, in the columns and the order of a competition's sample.
class Submission {
 public:
  // Reads the sample, and refuses one whose columns or ids do not match.
  Submission(const SubmissionWishes& wishes, LabelScheme labels, const SubmittedTable& table);

  size_t rows() const { return ids_.size(); }
  // The most that it holds, while it is made too.
  size_t bytes() const { return bytes_; }

  // Says whether it will hold classes or probabilities.
  void report(Observer& observer) const;
  // Fills and commits `table`. `logits` are those of all the table's rows, in the table's order.
  void write(TableWriter& table, std::span<const float> logits, Observer& observer) const;

 private:
  struct Placeholders;

  Placeholders read_sample(std::string_view id_name);
  const SampleColumn& id_column() const;
  bool has_role(SampleColumn::Role role) const;
  void choose_kind(const SubmissionWishes& wishes, const Placeholders& placeholders);
  PredictionFormat::Kind suggested_kind(const Placeholders& placeholders, std::string_view metric) const;
  void match_rows(const SubmittedTable& table);
  void match_ids(const StringList& table_ids, const Path& table, std::string_view origin);
  size_t positive() const;
  std::optional<size_t> class_asked_for() const;
  void require_a_positive_class() const;
  std::string contents() const;
  void write_cell(TableWriter& table, const SampleColumn& column, std::span<const float> logits,
                  std::span<const float> scores) const;

  Path sample_;
  LabelScheme labels_;
  PredictionFormat format_;
  std::vector<SampleColumn> columns_;
  StringList ids_;
  std::vector<size_t> table_rows_;  // for each of the sample's
  size_t bytes_ = 0;
  bool has_plain_numbers_ = true;      // the sample writes no number with a point
  bool has_class_numbers_ = false;     // it gives a ClassLabel's classes by their numbers
  std::optional<size_t> asked_class_;  // by --positive, or by the name of the sample's column
};

}  // namespace tightfit
