#include "predict/trained_model.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "data/labels/label_scheme.h"
#include "data/tokens/text_encoder.h"
#include "model_files/chat_template.h"
#include "model_files/embedding.h"
#include "model_files/label_words.h"
#include "model_files/model_purpose.h"
#include "model_files/sentence_modules.h"
#include "models/classifier.h"
#include "models/head_export.h"
#include "run_folder/run_folder.h"
#include "tasks/model_record.h"
#include "tasks/registry.h"

namespace tightfit {

namespace {

// Any model that gives a pair of texts one score can choose, so --choices also goes with a ranking or a reranker.
ModelRecord record_for(const ModelFolder& folder, const PredictorOptions& options) {
  ModelRecord record = read_model_record(folder, task_named(options.task));
  LabelScheme& labels = record.labels;
  const bool is_a_choice = labels.task == TaskKind::choice;
  if (options.choices.empty()) {
    if (is_a_choice && labels.choices.empty() && !options.embeds)
      refuse("--choices is missing.\nPass --choices COL...: the column of each choice.");
    return record;
  }
  if (!is_a_choice && !labels.ranks() && (record.from_run || labels.outputs() != 1))
    refuse("--choices: needs a model that gives a pair of texts one score, and this one is {}.\nLeave it out.",
           labels.description());
  if (labels.choices.size() != options.choices.size()) {
    labels = {TaskKind::choice, is_a_choice ? labels.columns : std::vector<std::string>{"label"}, options.choices,
              true};
    record.text.resize(std::min<size_t>(record.text.size(), 1));
  } else if (labels.classes == labels.choices) {
    labels.classes = options.choices;
  }
  labels.choices = options.choices;
  return record;
}

void follow_chat(const PredictorOptions& options, TrainedModel& model) {
  if (!options.tokenizing.chat || model.record.prompting.chat) return;
  if (model.record.from_run) refuse("--chat: this model was trained without it.\nLeave it out.");
  model.record.prompting.chat = chat_frame_for(model.folder.config, model.tokenizer);
}

// Makes a classifier of a language model.
void answer_in_words(const PredictorOptions& options, TrainedModel& model) {
  if (options.embeds) refuse("--label-words: does not apply to --output embedding.\nLeave it out.");
  ModelRecord& record = model.record;
  if (record.from_run && options.label_words == record.label_words) return;
  const bool adapts_a_classifier = model.folder.adapter && model.folder.adapter->task_type == "SEQ_CLS";
  if (record.from_run || adapts_a_classifier || has_class_for(model.folder.config.json(), "SequenceClassification"))
    refuse("--label-words: this model has a trained classifier, which gives its answers.\nLeave it out.");
  const LabelWords words(options.label_words, model.folder, model.tokenizer, options.text_template,
                         record.prompting.chat);
  record.labels = words.own_labels(task_named(options.task));
  record.label_words = options.label_words;
  record.text_template = options.text_template;
  model.folder.word_rows = words.rows_for(record.labels);
  model.words = words.description(record.labels);
  model.task = task_for(record.labels);
}

}  // namespace

TrainedModel::TrainedModel(const PredictorOptions& options, const Path& path, const Path& base)
    : folder(path, base),
      record(record_for(folder, options)),
      task(task_for(record.labels)),
      tokenizer(options.tokenizing.tokenizer.empty() ? folder.tokenizer()
                                                     : model_folder_in(options.tokenizing.tokenizer)),
      uppercase(options.tokenizing.uppercase || record.uppercase) {
  if (!options.quantize.empty()) folder.quantize();
  follow_chat(options, *this);
  if (!options.label_words.empty()) answer_in_words(options, *this);
  const Tokenizing& given = options.tokenizing;
  encoding = {record.max_length.value_or(std::min(folder.architecture->length_limit(), kLongestDefaultLength)),
              truncation_named(given.truncate.empty() ? record.truncate : given.truncate),
              given.kmer.value_or(record.kmer)};
  if (given.truncate.empty() && record.truncate.empty() && task->tags_words() && !options.embeds)
    encoding.truncate = Truncate::windows;
  if (given.truncate.empty() && !record.labels.choices.empty() && encoding.truncate == Truncate::windows)
    encoding.truncate = Truncate::head;
  if (options.embeds) {
    if (given.truncate == "windows")
      refuse("--truncate windows: does not apply to --output embedding.\nPass head, tail or both.");
    Embedding embedding = read_embedding(folder, pooling_named(options.pooling));
    // A mean over windows would spoil an embedding's norm.
    encoding = {embedding.max_length.value_or(encoding.max_length),
                encoding.truncate == Truncate::windows ? Truncate::head : encoding.truncate, encoding.kmer,
                embedding.lowercase, embedding.prompt};
    task = embedding_task(std::move(embedding));
    record.labels = {};
    record.symmetry = Symmetry::none;
    record.swap_classes.clear();
  }
  encoding.max_length = given.max_length.value_or(encoding.max_length);
}

InferenceHead TrainedModel::head() const {
  const TaskHead own = task->head();
  // A model that ranks, or a reranker that chooses, has the head that its files have.
  const Scored scored = own.embedding || own.scored == Scored::tokens ? own.scored
                        : scored_by(folder) == Scored::choices        ? Scored::choices
                                                                      : Scored::rows;
  return {own.outputs, scored, own.scored == Scored::choices ? Joining::rivals : Joining::none, own.embedding,
          Mirror(record.labels, record.swap_classes)};
}

bool TrainedModel::reads_like(const TrainedModel& other) const {
  const auto settings = [](const TrainedModel& model) {
    const auto& [length, truncate, kmer, lowercase, prompt] = model.encoding;
    const ModelRecord& run = model.record;
    const ModelLimits limits = model.folder.limits();
    return std::tuple(length, truncate, kmer, lowercase, prompt, model.uppercase, run.text, run.text_template,
                      run.prompting, run.symmetry, run.no_header, run.token_ids, run.pad_id,
                      run.labels.classes_are_values, run.labels.choices, run.labels.tag_unit, limits.vocabulary_size,
                      limits.blank_id, model.folder.config.json()["pad_token_id"].dump(),
                      digest_of_tokenizer(model.tokenizer));
  };
  return settings(*this) == settings(other);
}

}  // namespace tightfit
