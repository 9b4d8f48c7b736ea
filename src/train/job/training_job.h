// Prepares a run: it resolves the options, reads the tables and sizes the work. It loads no weights.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "learner/compute.h"
#include "options/run_config.h"
#include "plan/recipe.h"
#include "tasks/task.h"
#include "tightfit/options.h"
#include "train/job/disk_needs.h"
#include "train/job/fold_schedule.h"
#include "train/settings/hyperparameters.h"
#include "train/settings/run_rules.h"
#include "train/settings/settings.h"
#include "train/tables/grown_tokenizer.h"
#include "train/tables/learnt_tokenizer.h"
#include "train/tables/seen_rows.h"
#include "train/tables/training_data.h"
#include "train/teacher/teacher.h"

namespace tightfit {

// Holds the model that a run starts from, or one for each fold.
struct StartingModel {
  ModelSettings settings;
  std::vector<Path> sources;  // one folder, or those of an earlier run's folds
  std::unique_ptr<const LearntTokenizer> learnt_tokenizer;
  ModelFolder first;  // the first of the sources
  Path tokenizer_folder;
  std::unique_ptr<const GrownTokenizer> grown_tokenizer;  // which is then in `tokenizer_folder`
  std::string chat_template;                              // if the tokenizer has it in a file of its own

  ModelFolder of_fold(int32_t fold) const;
  // Whether an earlier run with folds has saved the model of this one.
  bool has_fold(int32_t fold) const;
};

// Records how a run's hyperparameters came about, for the header and the advice.
struct Tuning {
  Hyperparameters advised;      // what a run with none of those flags would have
  std::string chosen_flags;     // those that the user left out, with the values that they got
  int64_t steps_per_epoch = 1;  // of the first fold
  bool has_given_rate = false;
  bool has_given_length = false;  // by --epochs or --max-steps
};

struct TrainingJob {
  Settings settings;
  RunConfig config;
  RunRules rules;
  StartingModel model;
  SeenRows seen;
  TrainingData data;
  LearnerOptions learner;
  std::vector<int32_t> wanted_folds;  // --fold, or else all
  FileSizes file_sizes;
  std::optional<Submission> submission;
  std::vector<std::string> warnings;
  Tuning tuning;
  std::unique_ptr<Teacher> teacher;  // null for none

  const Task& task() const { return *data.task; }
  FoldSchedule fold(int32_t number) const { return {settings.steps, data, number}; }
  OutputStart output_start(int32_t fold) const;
  // Gives these rows as the table has them, with the targets of their labels.
  std::unique_ptr<StepSource> steps(std::span<const uint32_t> rows) const;
  // Gives what a fold trains on, which --teacher and --augment may change.
  std::unique_ptr<StepSource> training_steps(const FoldSchedule& fold) const;
  // Returns the options of a Learner that begins with this fold, and follows the plan `precedent` if it can.
  LearnerOptions learner_for(int32_t fold, const std::optional<Recipe>& precedent) const;
  // Returns nothing in a run without folds, whose models lie in --out itself.
  std::optional<int32_t> folder_number(int32_t fold) const {
    return data.cross_validates ? std::optional(fold) : std::nullopt;
  }
  std::vector<std::string> hidden_metrics() const;
  // Keeps only the loss and the run's --metric, for a line of progress.
  Metrics in_brief(Metrics metrics) const;
  // Puts the fold's number before a message, if there are folds.
  std::string about(int32_t fold, std::string_view text) const;
};

// Refuses bad input, and reports the header's lines on the data and the steps.
TrainingJob prepare_job(const TrainOptions& given, RunRules rules, const Compute& compute, Observer& observer);

}  // namespace tightfit
