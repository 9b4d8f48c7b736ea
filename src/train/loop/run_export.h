#pragma once

#include <optional>

#include "learner/learner.h"
#include "model_files/model_record.h"
#include "run_folder/run_folder.h"
#include "tightfit/results.h"
#include "train/job/pad_choice.h"

namespace tightfit {

// Saves the parts that --export names, each with its tokenizer.
class RunExport {
 public:
  // May read the tokenizer, and so comes before any weight is loaded.
  RunExport(const TrainingJob& job, const RunFolder& out);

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
