#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/labels/task.h"
#include "data/rows/row_source.h"
#include "outputs/table_writer.h"

namespace tightfit {

struct PredictionFormat {
  enum class Kind : uint8_t { probability, predicted_class, logit };
  Kind kind = Kind::probability;
  double threshold = 0.5;  // the least probability of a positive class
  bool escapes_formulas = false;
  // Of two classes, the one whose probability a single column holds; nothing for the model's own choice.
  std::optional<size_t> positive;
};

// The place of --positive among a trained model's two classes; nothing if it is empty.
std::optional<size_t> place_of_positive(const LabelScheme& labels, const std::string& positive);

// The columns after the id and the predictions, in their order.
struct FurtherColumns {
  std::vector<std::string> models;  // what the names of each model's own columns end in
  bool fold = false;
  std::vector<std::string> kept;
};

// --keep-columns without repeats, and without the table's id column, which is written anyway.
std::vector<std::string> kept_columns(std::span<const std::string> wanted, const TableRequest& table,
                                      std::string_view id_name);

// A table of ids and predictions, written a row at a time. A kept column whose name is taken has "_input" added to it.
class PredictionFile {
 public:
  PredictionFile(const Path& path, std::string_view id_name, LabelScheme scheme, PredictionFormat format,
                 const FurtherColumns& further);

  // `logits` are those of the mean, then each model's own. `cells` are the fold and the kept columns.
  void append(std::string_view id, std::span<const float> logits, std::span<const std::string_view> cells);
  void commit(Observer& observer) { table_.commit(observer); }

 private:
  bool writes_both_classes() const;
  std::vector<std::string> predicted_columns() const;
  void write_binary(float logit);
  void write_header(std::string_view id_name, const FurtherColumns& further);
  void write_prediction(std::span<const float> logits);

  TableWriter table_;
  LabelScheme scheme_;
  PredictionFormat format_;
  std::vector<float> scores_;
};

}  // namespace tightfit
