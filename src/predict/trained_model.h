// Opens a trained model's config for prediction. That loads nothing large.
#pragma once

#include <memory>

#include "base/files.h"
#include "learner/inference.h"
#include "tasks/task.h"
#include "text/tokenizer.h"
#include "tightfit/options.h"

namespace tightfit {

struct TrainedModel {
  // `path` holds the model's own files. `base` is the model under it if it is an adapter, and may be empty.
  TrainedModel(const PredictorOptions& options, const Path& path, const Path& base);

  // Whether both turn the same table into the same tokens, as the folds of one run do.
  bool reads_like(const TrainedModel& other) const;

  InferenceHead head() const;

  ModelFolder folder;
  ModelRecord record;  // it has no labels under --output embedding
  std::shared_ptr<const Task> task;
  // These three come from the options where those are given, else from the run, else from the defaults.
  Path tokenizer;
  EncodeOptions encoding;
  bool uppercase;
  std::string words;  // says which token stands for which class, if a language model answers
};

}  // namespace tightfit
