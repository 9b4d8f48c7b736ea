#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/observer.h"
#include "data/splits/folds.h"
#include "data/tokens/dataset.h"
#include "data/tokens/masking.h"
#include "model_files/model_folder.h"
#include "tightfit/options.h"
#include "train/job/run_rules.h"
#include "train/job/seen_rows.h"

namespace tightfit {

// All the tables of a run, checked and tokenised.
struct TrainingData {
  Dataset train;
  std::optional<Dataset> valid_table;
  std::optional<Dataset> test;
  Folds folds;                            // of the rows of `train`
  bool cross_validates = false;           // else `folds` is one split, which may hold out nothing
  std::optional<SpecialIds> special_ids;  // when some table holds token ids
  bool trained_on_ids = false;
  std::optional<Masking> masking;  // of a pre-training run, whose tables have no labels
  size_t splitting_bytes = 0;      // held while `folds` was made
  std::vector<std::string> repeat_warnings;

  // The table whose rows choose the model.
  const Dataset& held_out_table() const { return valid_table && !cross_validates ? *valid_table : train; }
  // Its `valid` numbers the rows of that table. A row whose only label is missing is not trained on.
  RowSplit split(int32_t fold) const;
  // The --valid of a run that has folds too, else null.
  const Dataset* further_valid() const { return valid_table && cross_validates ? &*valid_table : nullptr; }
  std::vector<const Dataset*> tables() const;
  // Those that every fold predicts whole.
  std::vector<const Dataset*> predicted_tables() const;
  const LabelScheme& labels() const { return train.targets.scheme(); }
  // How many numbers the model gives for a row.
  size_t outputs() const;
  // For people.
  std::string task_in_words() const;
  Metrics metrics_of(const Dataset& table, std::span<const uint32_t> rows, std::span<const float> logits) const;
  int64_t longest_row() const;
};

TableRequest train_request(const TrainOptions& options, const RunRules& rules);

// What decides how a run's tables are read and split.
struct DataJob {
  const TrainOptions& options;  // with its defaults filled in
  const RunRules& rules;
  const ModelFolder& model;
  const SeenRows& seen;
  Observer& observer;
};

// The tokenizer, which is large, is gone when this returns.
TrainingData read_training_data(const DataJob& job, const Path& tokenizer_folder);

// Exports the tokenizer. A run on token ids may have none, or one that cannot be read here, whose files are copied.
void save_tokenizer(const TrainingData& data, const Path& tokenizer_folder, const Path& destination);

}  // namespace tightfit
