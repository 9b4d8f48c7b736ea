#include "train/training_data.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/stopwatch.h"
#include "data/task_inference.h"

namespace tightfit {
namespace {

TableRequest train_request(const TrainOptions& options) {
  return {.path = options.train,
          .header = !options.columns.no_header,
          .text = options.columns.text,
          .labels = options.columns.label,
          .id = options.columns.id,
          // Ids matter only in a table that gets predictions, but one table at least must confirm the name.
          .id_optional = options.valid_fraction == 0.0 && !(options.valid.empty() && options.test.empty()),
          .most_rows = options.rows.value_or(std::numeric_limits<int64_t>::max())};
}

TableRequest held_out_request(const TrainOptions& options, const Path& path, const std::vector<std::string>& text,
                              std::string_view text_flag) {
  return {.path = path,
          .header = !options.columns.no_header,
          .text = text.empty() ? options.columns.text : text,
          .text_flag = text_flag,
          .labels = options.columns.label,
          .id = options.columns.id};
}

Dataset read_with_progress(RowSource& source, const TextEncoder& encoder, LabelCells& labels, Observer& observer) {
  const std::string activity = "reading " + source.request().path.filename().string();
  const Stopwatch stopwatch;
  Dataset data = read_dataset(source, encoder, labels, [&](const TokenStore& tokens) {
    observer.progress({.activity = activity,
                       .done = static_cast<int64_t>(tokens.rows()),
                       .tokens = tokens.tokens(),
                       .seconds = stopwatch.seconds()});
  });
  if (const std::string note = source.note_on_empty_texts(); !note.empty()) observer.note(note);
  return data;
}

Dataset read_train(RowSource& source, const TextEncoder& encoder, const TrainOptions& options, Observer& observer) {
  LabelCells labels;
  Dataset data = read_with_progress(source, encoder, labels, observer);
  InferredTask inferred = infer_task(labels, task_named(options.task), options.positive);
  data.targets = Targets(std::move(inferred.scheme));
  data.targets.append(labels);
  observer.fact("task", data.targets.scheme().description());
  if (!inferred.note.empty()) observer.note(inferred.note);
  return data;
}

Dataset read_held_out(RowSource& source, const TextEncoder& encoder, const LabelScheme& scheme, Observer& observer) {
  LabelCells labels;
  Dataset data = read_with_progress(source, encoder, labels, observer);
  data.targets = Targets(scheme);
  const bool optional = source.request().labels_optional;
  // A competition's test table may carry the label's column with nothing in it, or with placeholders.
  if (optional && labels.cells.bytes() == 0) return data;
  try {
    data.targets.append(labels);
  } catch (const InputError& error) {
    if (!optional) throw;
    refuse("{}\nTo predict this table without scoring it, remove its labels.", error.what());
  }
  return data;
}

}  // namespace

int64_t TrainingData::longest_row() const {
  return std::max({train.tokens.longest_row(), valid().tokens.longest_row(), test ? test->tokens.longest_row() : 0});
}

TrainingData read_training_data(const TrainOptions& options, const Path& tokenizer_folder, ModelLimits limits,
                                Observer& observer) {
  // Open every table first, so that a wrong name costs no time.
  RowSource train(train_request(options));
  std::optional<RowSource> valid;
  std::optional<RowSource> test;
  if (!options.valid.empty())
    valid.emplace(held_out_request(options, options.valid, options.valid_text, "--valid-text"));
  if (!options.test.empty()) {
    TableRequest request = held_out_request(options, options.test, options.test_text, "--test-text");
    request.labels_optional = true;
    test.emplace(std::move(request));
  }

  const EncodeOptions encoding = {options.tokenizing.max_length.value_or(0),
                                  truncation_named(options.tokenizing.truncate)};
  const TextEncoder encoder(tokenizer_folder, encoding, limits,
                            static_cast<int>(options.resources.threads.value_or(1)));
  TrainingData data{read_train(train, encoder, options, observer)};
  if (valid) data.valid_table = read_held_out(*valid, encoder, data.labels(), observer);
  if (test) data.test = read_held_out(*test, encoder, data.labels(), observer);

  if (const double fraction = options.valid_fraction.value_or(0); fraction > 0) {
    data.split = stratified_split(data.train.targets, fraction, static_cast<uint64_t>(options.optimisation.seed));
  } else {
    data.split = {all_rows(data.train.tokens.rows()), all_rows(valid ? data.valid().tokens.rows() : 0)};
  }
  return data;
}

}  // namespace tightfit
