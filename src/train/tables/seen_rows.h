// Records the rows that a run trained on, so that a run that starts from its model is never scored on them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <map>
#include <span>
#include "base/files.h"
#include "base/json.h"
#include "data/splits/folds.h"
#include "data/tokens/dataset.h"
#include "io/state_file.h"

namespace tightfit {

// The digest covers all of a table's rows in any order. It does not tell whether any one text is among them.
std::string digest_of_rows(const Dataset& table);

// Says which rows of one table some earlier models have trained on.
struct EarlierRows {
  std::string flag;  // the one that names them
  std::string name;
  bool is_by_fold = false;      // each fold goes with the earlier model of its own number
  bool is_a_copy = false;       // the model has left its run, and so cannot say which rows of its table it held out
  std::vector<int32_t> states;  // as `SeenRows` defines them
};

// Knows which rows the models that a run starts from have trained on.
class SeenRows {
 public:
  // These are two states of a row. Any other state is the one fold whose starting model has held the row out, which is
  // 0 when all folds start from one model.
  static constexpr int32_t kTrainedOn = Folds::kAlwaysTrained;
  static constexpr int32_t kNew = -2;
  // Combines the states of two rows that must stay together.
  static int32_t joined(int32_t one, int32_t other) {
    return other == kNew || one == other ? one : one == kNew ? other : kTrainedOn;
  }

  // By default, no row has been seen.
  SeenRows() = default;
  // Reads the record of --model, if that is a run, one of its folds, or an export inside either. Texts that were only
  // pre-trained on count only if this run `pretrains` too, since they have given no label away. An export that was
  // copied out of its run knows only the whole table, from its `config`.
  SeenRows(const Path& model, const JsonFields& config, bool pretrains);

  bool is_empty() const { return record_.empty() && rows_digest_.empty(); }
  // Whether each fold starts from the model of its own number.
  bool is_by_fold() const { return !is_empty() && !fold_; }
  // Whether the model has left its run, and so cannot say which rows of its table it held out.
  bool is_a_copy() const { return !rows_digest_.empty(); }
  const std::string& name() const { return name_; }

  // Returns the state of each row.
  std::vector<int32_t> in(const Dataset& table) const;
  EarlierRows among(const Dataset& table) const { return {"--model", name_, is_by_fold(), is_a_copy(), in(table)}; }
  // Returns a warning if the earlier run is of format 1, which recorded no rows, and had another table than `train`.
  std::string warning(const Dataset& train) const;

  // Whether it knows each row that the model has trained on, which a copy and a run of format 1 do not.
  bool lists_its_rows() const { return !record_.empty() && header_->has("rows"); }
  // Has `write` list what a teacher has trained on too. Each of the teacher's folds that this maps has been held out by
  // all that the student's fold of the given number learns from.
  void add_teacher(SeenRows teacher, std::map<int32_t, int32_t> students_folds);
  // Writes the rows of a model that is the mean of these, each of which lists its rows.
  static void write_union(const Path& file, std::span<const SeenRows> models);

  // Appends the rows of this run to its record, after those of the earlier stages.
  void write(const Dataset& train, const Folds& folds, StateWriter& file) const;
  uint64_t entries_to_write(const Dataset& train) const;

  // Returns the peak memory of `in` for so many rows.
  static size_t bytes(size_t rows);

 private:
  struct Entry;

  void each_entry(const std::function<void(Entry)>& visit) const;
  void each_inherited_entry(const std::function<void(Entry)>& visit) const;
  bool is_its_table(const Dataset& table) const;
  std::vector<int32_t> by_ids(const Dataset& table) const;

  Path record_;
  std::string rows_digest_;  // of a model that has no record
  std::string name_;
  std::optional<int32_t> fold_;
  std::optional<JsonFields> header_;
  std::vector<SeenRows> teachers_;
  std::map<int32_t, int32_t> students_folds_;  // of one of those
};

}  // namespace tightfit
