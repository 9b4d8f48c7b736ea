// A run records the rows that it trained on, so that a later stage is never scored on them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "data/splits/folds.h"
#include "data/tokens/dataset.h"
#include "io/state_file.h"

namespace tightfit {

// What the models that a run starts from have trained on.
class SeenRows {
 public:
  // What they know of a row. Any other value is the one fold whose starting model has held the row out, which is 0
  // when all start from one model.
  static constexpr int32_t kTrainedOn = Folds::kAlwaysTrained;
  static constexpr int32_t kNew = -2;

  // Of no model.
  SeenRows() = default;
  // Of --model, if that is a run, one of its folds, or an export inside either. Texts that were only pre-trained on
  // count only if this run `pretrains` too, since they have given no label away.
  SeenRows(const Path& model, bool pretrains);

  bool is_empty() const { return record_.empty(); }
  // Whether each fold starts from the model of its own number.
  bool is_by_fold() const { return !is_empty() && !fold_; }
  const std::string& name() const { return name_; }

  // One value for each row.
  std::vector<int32_t> in(const Dataset& table) const;
  // Says so if the earlier run is of format 1, which recorded no rows, and `train` is not the table that it had.
  std::string warning(const Dataset& train) const;

  // Appends the rows of this run to its record, after those of the earlier stages.
  void write(const Dataset& train, const Folds& folds, StateWriter& file) const;
  uint64_t entries_to_write(const Dataset& train) const;

  // The most that `in` takes for so many rows.
  static size_t bytes(size_t rows);

 private:
  struct Entry;

  void each_entry(const std::function<void(Entry)>& visit) const;
  bool is_its_table(const Dataset& table) const;
  std::vector<int32_t> by_ids(const Dataset& table) const;

  Path record_;
  std::string name_;
  std::optional<int32_t> fold_;
  std::optional<JsonFields> header_;
};

}  // namespace tightfit
