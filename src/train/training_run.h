#pragma once

#include "train/compute.h"
#include "train/run_export.h"
#include "train/training_loop.h"

namespace tightfit {

// One fine-tuning job, from its options to the files in `--out`.
class TrainingRun {
 public:
  // Reads and checks all the input, and plans. It loads no weights and writes nothing.
  TrainingRun(const TrainOptions& options, const Compute& compute, Observer& observer);

  // With every default filled in.
  const TrainOptions& options() const { return job_.options; }
  // `recorded_options` go into the run's `config.json`.
  TrainResult run(const Json::Object& recorded_options);

 private:
  void write_predictions(const Path& path, const Dataset& data, std::span<const uint32_t> rows,
                         std::span<const float> logits) const;

  Observer& observer_;
  Backend& backend_;
  RunFolder out_;
  TrainingJob job_;
  RunExport export_;
  Learner learner_;
};

}  // namespace tightfit
