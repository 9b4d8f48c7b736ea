// What a training run is to do, in small typed parts that `settings_of` makes once from the options. Later code reads
// an option by its name only to record, compare or show it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "data/labels/task_inference.h"
#include "data/rows/row_source.h"
#include "data/tokens/symmetry.h"
#include "learner/compute.h"
#include "optim/rate_schedule.h"
#include "tasks/head_start.h"
#include "tasks/task.h"
#include "text/tokenizer.h"
#include "tightfit/options.h"
#include "train/settings/run_rules.h"

namespace tightfit {

struct ModelSettings {
  Path path;             // as --model gives it, so it may be a run with folds
  std::string hub_name;  // empty for a local folder, as is `base_hub_name`
  std::string revision;
  Path base;  // the model under an adapter
  std::string base_hub_name;
  bool random_init = false;
  std::vector<std::string> label_words;
};

struct TableSettings {
  TableRequest train;
  // These two do not name their labels yet, since only the training table can tell those.
  std::optional<TableRequest> valid;
  std::optional<TableRequest> test;
  Columns columns;
};

struct TokenSettings {
  EncodeOptions encoding;
  std::optional<int64_t> pad_id;
  int threads = 1;
  bool truncation_is_given = true;  // if not, a tagger reads in windows
  Prompting prompting;
  Symmetry symmetry = Symmetry::none;
};

struct SplitSettings {
  std::optional<int64_t> folds;
  bool has_fold_column = false;
  double valid_fraction = 0;
  uint64_t seed = 0;

  bool cross_validates() const { return folds || has_fold_column; }
  bool holds_rows_out() const { return cross_validates() || valid_fraction > 0; }
};

// Says how the tables are read and split.
struct DataSettings {
  TableSettings tables;
  TokenSettings tokens;
  LabelHints labels;
  std::optional<double> mask_rate;  // of pre-training, whose tables have no labels
  SplitSettings split;
  bool first_rules = false;  // the run began under format 1; see `RunRules`
  std::vector<std::string> swap_classes;
};

struct StepSettings {
  int64_t batch_size = 1;
  std::optional<uint64_t> shuffle_seed;  // if unset, rows keep the table's order
  double epochs = 1;
  std::optional<int64_t> max_steps;
  double learning_rate = 0;
  double warmup_share = 0;
  std::optional<int64_t> warmup_steps;
  Decay decay = Decay::linear;
  std::optional<int64_t> eval_every;

  RateSchedule schedule(int64_t steps_per_epoch) const;
};

// Says which step's weights a run keeps, and when it stops early.
struct ModelSelection {
  std::string metric;
  bool keeps_best = false;
  std::optional<int64_t> patience;
};

struct CheckpointSettings {
  bool saves = true;
  std::optional<int64_t> save_every;
};

// Says where the run is written, and what becomes of a run that is already there.
struct ResumeSettings {
  Path out;
  bool resume = false;
  bool overwrite = false;
  Path resume_from;
  Path checkpoint_dir;
  std::optional<int32_t> only_fold;
};

struct ExportSettings {
  bool model = true;
  bool adapter = false;
  std::optional<DType> dtype;  // if unset, it is chosen at the end of training

  bool any() const { return model || adapter; }
  // `folder` is a run's model/ or adapter/.
  bool has(const Path& folder) const { return folder.filename() == "model" ? model : adapter; }
};

struct TeacherSettings {
  Path path;  // empty for none
  double weight = 0;
  double temperature = 1;
};

struct Settings {
  ModelSettings model;
  DataSettings data;
  LossSettings loss;
  LearnerOptions learner;  // without what follows from the task and the rows

  HeadStart head_start = HeadStart::random;
  StepSettings steps;
  ModelSelection selection;
  CheckpointSettings checkpoints;
  ResumeSettings resume;
  ExportSettings exports;
  std::optional<SubmissionSettings> submission;
  bool escapes_formulas = false;
  TeacherSettings teacher;
};

// `options` has been through `with_defaults`.
DataSettings data_settings_of(const TrainOptions& options, const RunRules& rules, const ModelFolder& model,
                              const Compute& compute);
// `options` has its hyperparameters too, which follow from the tables.
Settings settings_of(const TrainOptions& options, DataSettings data, const Compute& compute);
// Returns the folder of --tokenizer, or else the model's own.
Path tokenizer_of(const Tokenizing& options, const ModelFolder& model);
// These two parts have no defaults, so they can be had before the model is opened.
ModelSettings model_settings_of(const TrainOptions& options);
ResumeSettings resume_settings_of(const TrainOptions& options);

// Returns the columns of --keep-columns and --by, which stay with each table that has them.
std::vector<OtherColumn> carried_columns(const Columns& columns);

}  // namespace tightfit
