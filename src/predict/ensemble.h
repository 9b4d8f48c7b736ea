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
  };
  // A Run is one value of --model.
  struct Run {
    std::string name;
    std::vector<Member> members;  // those of its folds that are worth blending, or its one model
    std::string metric;           // these two as a run's config.json has them
    std::string submit;
    std::vector<std::string> warnings;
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

  // Averages each run's members, then the runs. `logits_of` loads a model on `compute`, and lets go of it again.
  Outputs mean(Compute& compute, const std::function<Outputs(const Member&)>& logits_of) const;
  // Returns the peak memory of `mean` for so many rows.
  size_t mean_bytes(size_t rows) const;

  std::vector<Run> runs;
  const ModelRecord& record;  // the first model's
};

}  // namespace tightfit
