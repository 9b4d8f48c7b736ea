// Reads, checks, tokenises and splits the tables of a run.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "base/files.h"
#include "data/labels/label_scheme.h"
#include "data/splits/split.h"
#include "data/tokens/special_ids.h"
#include "tasks/task.h"
#include "train/settings/settings.h"
#include "train/tables/seen_rows.h"

namespace tightfit {

struct TrainingData {
  Dataset train;
  std::optional<Dataset> valid_table;
  std::optional<Dataset> test;
  Folds folds;                            // of the rows of `train`
  bool cross_validates = false;           // else `folds` is one split, which may hold out nothing
  std::optional<SpecialIds> special_ids;  // when some table holds token ids
  bool trained_on_ids = false;
  std::shared_ptr<const Task> task;
  size_t splitting_bytes = 0;          // held while `folds` was made
  std::vector<std::string> warnings;   // that reading and splitting have found
  Truncate truncate = Truncate::head;  // as the tables were read
  bool has_prompts = false;
  bool has_a_teacher = false;

  // Returns the table whose rows choose the model.
  const Dataset& held_out_table() const { return valid_table && !cross_validates ? *valid_table : train; }
  // The split's `valid` indexes `held_out_table()`. A row whose only label is missing is trained on only under a
  // teacher.
  RowSplit split(int32_t fold) const;
  // Returns the --valid table of a run that has folds too, and else null.
  const Dataset* further_valid() const { return valid_table && cross_validates ? &*valid_table : nullptr; }
  std::vector<const Dataset*> tables() const;
  // Returns the tables that every fold predicts whole.
  std::vector<const Dataset*> predicted_tables() const;
  const LabelScheme& labels() const { return train.targets.scheme(); }
  int64_t longest_sequence() const;
  // Returns the count of the examples that a fold trains on.
  int64_t examples_of(const RowSplit& split) const { return std::ssize(task->examples_in(train, split.train)); }
};

// Holds all that decides how a run's tables are read and split.
struct DataJob {
  const DataSettings& settings;
  const ModelFolder& model;
  const SeenRows& seen;
  Observer& observer;
  // Under --teacher, this says which of a table's rows that has trained on.
  std::function<EarlierRows(const Dataset&)> teachers_rows;
};

// The tokenizer, which is large, is gone when this returns.
TrainingData read_training_data(const DataJob& job, const Path& tokenizer_folder);

// Exports the tokenizer. A run on token ids may have none, or one that cannot be read here, whose files are copied.
void save_tokenizer(const TrainingData& data, const Path& tokenizer_folder, const Path& destination);

}  // namespace tightfit
