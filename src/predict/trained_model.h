#pragma once

#include <optional>

#include "model_files/embedding.h"
#include "model_files/model_folder.h"
#include "model_files/model_record.h"
#include "text/tokenizer.h"
#include "tightfit/options.h"

namespace tightfit {

// A trained model as its config describes it. Opening it loads nothing large.
struct TrainedModel {
  // `path` holds the model's own files. `base` is the model under it if it is an adapter, and may be empty.
  TrainedModel(const PredictorOptions& options, const Path& path, const Path& base);

  // How its texts become tokens.
  EncodeOptions encoding() const;

  ModelFolder folder;
  ModelRecord record;
  // The options' where they are given, else the run's, else the defaults.
  Path tokenizer;
  int64_t max_length;
  std::string truncate;
  bool uppercase;
  int64_t kmer;
  // Under --output embedding. Its labels are then a regression with an output for each number of the vector.
  std::optional<Embedding> embeds;
};

}  // namespace tightfit
