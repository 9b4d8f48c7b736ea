// Saves a fold's model and adapter, as --export asks, each with its tokenizer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/observer.h"
#include "learner/learner.h"
#include "model_files/adapter.h"
#include "run_folder/run_folder.h"
#include "tasks/model_record.h"
#include "tightfit/results.h"
#include "train/job/training_job.h"
#include "train/loop/pad_choice.h"

namespace tightfit {

class Exporter {
 public:
  // It may read the tokenizer, so make it before any weight is loaded.
  Exporter(const TrainingJob& job, const RunFolder& out);

  void save(Learner& learner, const FoldResult& result, Observer& observer) const;

 private:
  ModelRecord record() const;
  AdapterBase base_model(int32_t fold) const;
  void write_tokenizer(const Path& folder) const;

  const TrainingJob* job_;
  const RunFolder* out_;
  std::string rows_digest_;
  std::optional<PadChoice> pad_;  // for a decoder
};

}  // namespace tightfit
