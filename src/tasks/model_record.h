// Reads and writes what a model's `config.json` says of its task: Transformers' keys, and our own `tightfit` record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "data/labels/label_scheme.h"
#include "metrics/blend.h"

namespace tightfit {

// What using a trained model needs besides its weights. Of a stock classifier, only the labels are known.
struct ModelRecord {
  LabelScheme labels;
  bool from_run = false;
  std::vector<std::string> text;
  std::string id;
  bool no_header = false;
  std::optional<int64_t> max_length;
  std::string truncate;
  std::string base_model;     // its name on the Hub, if it has one
  std::string text_template;  // in place of `text`
  bool token_ids = false;     // the training rows were not text; if they were an array, `text` may be empty
  std::optional<int64_t> pad_id;
  FoldStatus status;
  bool uppercase = false;
  int64_t kmer = 0;
  // An adapter has these two: a digest of its base's weights, and the way from its folder to a base that is local.
  std::string base_digest;
  std::string base_folder;
  std::string rows_digest;  // of the training table as a whole, by which a copy of the model knows it again
};

// Transformers' keys for the labels, and the record itself under "tightfit".
Json::Object classifier_entries(const ModelRecord& record);

// All that a masked language model records, in place of those.
Json::Object masked_model_entries(const ModelRecord& record);
// Whether a model of either kind was trained with --uppercase.
bool reads_capitals(const JsonFields& config);
// Its --kmer, or 0.
int64_t kmer_of(const JsonFields& config);

// From a model's `config.json`. `task` overrides what a stock classifier's config implies.
ModelRecord read_model_record(const JsonFields& config, std::optional<TaskKind> task);

}  // namespace tightfit
