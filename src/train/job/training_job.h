#pragma once

#include "learner/compute.h"
#include "learner/learner_options.h"
#include "model_files/model_folder.h"
#include "outputs/submission.h"
#include "train/job/fold_job.h"
#include "train/job/learnt_tokenizer.h"
#include "train/job/training_data.h"

namespace tightfit {

// What a run is to do: its input, read and checked, and every default filled in. It needs no weights.
struct TrainingJob {
  // Reports the header's lines on the data and the steps.
  TrainingJob(const TrainOptions& given, RunRules run_rules, const Compute& compute, Observer& observer);

  // --fold, or else all.
  std::vector<int32_t> wanted_folds() const;
  FoldJob fold(int32_t number) const { return {options, data, number}; }
  // The model that a fold starts from.
  ModelFolder source_of(int32_t fold) const;
  OutputStart output_start(int32_t fold) const;
  // Nothing in a run without folds, whose models lie in --out itself.
  std::optional<int32_t> folder_number(int32_t fold) const;
  // A message, which names the fold if there are folds.
  std::string about(int32_t fold, std::string_view text) const;

  RunRules rules;
  std::vector<Path> sources;  // one, or an earlier run's folds
  std::unique_ptr<const LearntTokenizer> learnt_tokenizer;
  ModelFolder model;  // the first of them
  Path tokenizer_folder;
  TrainOptions options;
  SeenRows seen;
  TrainingData data;
  LearnerOptions learner;
  std::optional<Submission> submission;
  std::vector<std::string> warnings;  // about the data
};

}  // namespace tightfit
