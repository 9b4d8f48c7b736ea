// Opens the models that --model names, and averages their outputs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "learner/compute.h"
#include "predict/trained_model.h"
#include "tasks/task.h"
#include "tightfit/options.h"

namespace tightfit {

// Opening the models loads nothing large.
struct Ensemble {
  struct Member {
    TrainedModel model;
    std::string name;    // for people, such as "runs/toxic/fold-2"
    std::string ending;  // of its own columns' names, such as "_fold2"
    int32_t fold = 0;
  };
  // A Run is one value of --model, or one of the runs of a blend.
  struct Run {
    std::string name;
    std::vector<Member> members;  // those of its folds that are worth blending, or its one model

    std::vector<std::string> warnings;
    Path folder;
    double weight = 1;
  };

  // Refuses models that disagree on the labels.
  explicit Ensemble(const PredictorOptions& options);
  Ensemble(const Ensemble&) = delete;
  Ensemble& operator=(const Ensemble&) = delete;
  ~Ensemble() = default;

  std::vector<const Member*> members() const;
  const TrainedModel& first() const { return runs.front().members.front().model; }
  const Task& task() const { return *first().task; }
  // Whether every model gives a constant.
  bool has_collapsed() const;
  // Describes the models for messages.
  std::string description() const;
  std::vector<std::string> warnings() const;

  // Returns the thresholds or cut points of the one run or blend that --model names.
  std::optional<DecisionResult> decisions() const;

  // Averages each run's members, then the runs. `logits_of` loads a model on `compute`, and lets go of it again.
  Outputs mean(Compute& compute, const std::function<Outputs(const Member&)>& logits_of) const;
  // Returns the peak memory of `mean` for so many rows.
  size_t mean_bytes(size_t rows) const;

  std::vector<std::string> named;  // by --model
  std::vector<Run> runs;
  const ModelRecord& record;  // the first model's
};

}  // namespace tightfit
