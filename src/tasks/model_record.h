// Reads and writes what a model's `config.json` says of its task: Transformers' keys, and our own `tightfit` record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "data/labels/label_scheme.h"
#include "data/tokens/prompting.h"
#include "data/tokens/symmetry.h"
#include "metrics/blend.h"
#include "model_files/model_folder.h"

namespace tightfit {

// Holds what using a trained model needs besides its weights. A Transformers classifier gives only the labels.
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
  // An adapter has these two: a digest of its base's weights, and the relative path to that base if it is local.
  std::string base_digest;
  std::string base_folder;
  bool base_is_nf4 = false;               // the adapter was trained beside its base's weights as --quantize rounds them
  bool is_merged_into_four_bits = false;  // of a whole model, whose adapters are far smaller than such rounding
  std::string rows_digest;                // of the whole training table, so that a copied model can recognise it
  Prompting prompting;
  std::vector<std::string> label_words;  // from which its output layer started
  bool had_label_words = false;          // in an earlier stage, whose output layer has been replaced since

  Symmetry symmetry = Symmetry::none;
  std::vector<std::string> swap_classes;

  // Whether the model answers a question, which a text alone would lack.
  bool is_prompted() const { return prompting.chat || !label_words.empty() || had_label_words; }
};

// Returns a prompt's template with `column` in the place of its own, or "" if there is no template. Refuses one of
// several columns, whose question would be lost, in the name of `asker`.
std::string template_for_column(const std::string& text_template, const std::string& column, std::string_view asker);

// Returns Transformers' keys for the labels, and the record itself under "tightfit".
Json::Object classifier_entries(const ModelRecord& record);

// Returns the keys that a masked language model records instead.
Json::Object masked_model_entries(const ModelRecord& record);
// Whether a model of either kind was trained with --uppercase.
bool reads_capitals(const JsonFields& config);
// Returns the --kmer that it was trained with, or 0.
int64_t kmer_of(const JsonFields& config);

// Reads the record itself.
ModelRecord run_record(const JsonFields& fields);
// Reads the record from a model's config. `task` overrides what a Transformers classifier's config implies.
ModelRecord read_model_record(const ModelFolder& folder, std::optional<TaskKind> task);

}  // namespace tightfit
