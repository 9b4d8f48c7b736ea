// Writes a table of predictions. The task says which columns those have.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <map>
#include <memory>
#include "base/files.h"
#include "base/observer.h"
#include "data/cells/tagged_text.h"
#include "data/rows/row_source.h"
#include "metrics/decisions.h"
#include "outputs/table_writer.h"

namespace tightfit {

struct PredictionFormat {
  enum class Kind : uint8_t { probability, predicted_class, logit };
  Kind kind = Kind::probability;
  double threshold = 0.5;  // the least probability of a positive class

  // With two classes, a single column holds the probability of this one. If unset, the model chooses.
  std::optional<size_t> positive;
  std::shared_ptr<const Decisions> decisions;  // if this is set, it gives the classes in place of `threshold`
};

// A task writes one model's predictions in these columns.
struct PredictionColumns {
  std::vector<std::string> names;
  std::function<void(std::span<const float> logits, TableWriter& table)> write_row;
  // If this is set, a row becomes as many lines as it returns, and `write_row` is then called for each. The text lasts
  // until the last of them.
  std::function<size_t(std::span<const float> logits, const TaggedText& text)> start_lines;
  // These columns keep their type though the table has no line, or though all their texts are numbers.
  std::map<std::string, OutputFormat::Cell> types;
};

// These columns follow the id and the predictions, in this order.
struct FurtherColumns {
  std::vector<std::string> models;  // what the names of each model's own columns end in
  bool fold = false;
  std::vector<std::string> kept;
};

// Returns --keep-columns without repeats, and without the table's id column, which is written anyway.
std::vector<std::string> kept_columns(std::span<const std::string> wanted, const TableRequest& table,
                                      std::string_view id_name);

// Writes ids and predictions a row at a time. A kept column whose name is taken has "_input" added to it.
class PredictionFile {
 public:
  PredictionFile(const Path& path, bool escapes_formulas, std::string_view id_name, PredictionColumns columns,
                 const FurtherColumns& further);

  // `logits` are those of the mean, then each model's own. `cells` are the fold and the kept columns.
  // Only a tagger needs `text`.
  void append(std::string_view id, std::span<const float> logits, std::span<const std::string_view> cells,
              const TaggedText& text);
  void commit(Observer& observer) { table_.commit(observer); }

 private:
  TableWriter table_;
  PredictionColumns columns_;
  size_t predictions_per_row_;
};

}  // namespace tightfit
