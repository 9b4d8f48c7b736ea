#include "train/job/training_data.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <memory>
#include <utility>

#include "base/error.h"
#include "data/cells/class_names.h"
#include "data/files/python_files.h"
#include "data/labels/placeholders.h"
#include "data/labels/task_inference.h"
#include "data/rows/label_list.h"
#include "data/tokens/reading_report.h"
#include "graph/ops/loss.h"
#include "metrics/metrics.h"
#include "tasks/classifier_options.h"
#include "tasks/masked_rows.h"
#include "train/job/carried_columns.h"
#include "train/job/repeated_texts.h"
#include "train/job/row_roles.h"
#include "train/job/second_stage.h"
#include "train/job/training_defaults.h"

namespace tightfit {
namespace {

bool holds_out_training_rows(const TrainOptions& options) {
  return cross_validates(options) || options.valid_fraction > 0.0;
}

}  // namespace

TableRequest train_request(const TrainOptions& options, const RunRules& rules) {
  std::vector<OtherColumn> others = role_columns(options);
  if (holds_out_training_rows(options)) std::ranges::copy(carried_columns(options.columns), std::back_inserter(others));
  std::vector<FurtherFile> further(options.train.size() - 1);
  for (size_t file = 0; file < further.size(); ++file) further[file].path = options.train[file + 1];
  return {.path = options.train.front(),
          .header = !options.columns.no_header,
          .text = options.columns.text,
          .text_template = options.columns.text_template,
          .labels = options.columns.label,
          .id = options.columns.id,
          // Ids matter only in a table that gets predictions, but one table at least must confirm the name.
          .id_optional = !holds_out_training_rows(options) && !(options.valid.empty() && options.test.empty()),
          .most_rows = options.rows.value_or(std::numeric_limits<int64_t>::max()),
          .label_array = options.arrays.labels,
          .mask_array = options.arrays.mask,
          .others = std::move(others),
          .lists = options.task == "multilabel" ? LabelLists::targets : LabelLists::inferred,
          .list_names = options.columns.label_names,
          .uppercase = options.tokenizing.uppercase,
          .in_windows = options.pretraining.enabled,
          .reading = options.columns.reading,
          .further = std::move(further),
          .keeps_totals = rules.are_first(),
          .takes_input_as_it_is = rules.are_first()};
}

namespace {

TableRequest held_out_request(const TrainOptions& options, const RowSource& train, const Path& path,
                              const std::vector<std::string>& text, const Arrays& arrays, std::string_view flag_start) {
  TableRequest request = {.path = path,
                          .header = !options.columns.no_header,
                          .text = text.empty() ? options.columns.text : text,
                          .text_template = text.empty() ? options.columns.text_template : "",
                          .id = options.columns.id,
                          .label_array = arrays.labels,
                          .mask_array = arrays.mask,
                          .flag_start = flag_start,
                          .others = carried_columns(options.columns),
                          .uppercase = options.tokenizing.uppercase,
                          .in_windows = options.pretraining.enabled,
                          .text_optional = text.empty(),
                          .reading = options.columns.reading,
                          .keeps_totals = train.request().keeps_totals,
                          .takes_input_as_it_is = train.request().takes_input_as_it_is};
  request.expect_labels(train.label_names(), train.list_column());
  return request;
}

struct Sources {
  std::unique_ptr<RowSource> train;
  std::unique_ptr<RowSource> valid;
  std::unique_ptr<RowSource> test;

  template <class Test>
  bool any(Test passes) const {
    return passes(*train) || (valid && passes(*valid)) || (test && passes(*test));
  }
};

// Every table is opened before any is read, so that a wrong name costs no time.
Sources open_sources(const TrainOptions& options, const RunRules& rules) {
  Sources sources = {open_rows(train_request(options, rules))};
  const RowSource& train = *sources.train;
  if (!options.pretraining.enabled) require_labels(train);
  if (options.task != "multilabel") require_list_for_names(train);
  if (!options.valid.empty()) {
    sources.valid = open_rows(
        held_out_request(options, train, options.valid, options.valid_text, options.valid_arrays, "--valid-"));
    if (!options.pretraining.enabled) require_labels(*sources.valid);
  }
  if (!options.test.empty()) {
    TableRequest request =
        held_out_request(options, train, options.test, options.test_text, options.test_arrays, "--test-");
    request.labels_optional = true;
    sources.test = open_rows(std::move(request));
  }
  if (!sources.any([](const RowSource& source) { return !is_npy_file(source.request().path); })) {
    refuse_columns_of_array(train.request());
  }
  return sources;
}

std::vector<const RowSource*> predicted_sources(const TrainOptions& options, const Sources& sources) {
  std::vector<const RowSource*> predicted;
  if (holds_out_training_rows(options)) predicted.push_back(sources.train.get());
  if (sources.valid) predicted.push_back(sources.valid.get());
  if (sources.test) predicted.push_back(sources.test.get());
  return predicted;
}

// Each is there if some table needs it.
struct Encoders {
  std::optional<IdSettings> ids;
  std::optional<TextEncoder> text;
};

Dataset read_with_progress(RowSource& source, const Encoders& encoders, LabelSpool& labels, Observer& observer) {
  const std::string name = source.request().path.filename().string();
  const ReadingListener on_chunk = report_reading(source, observer);
  if (!source.holds_token_ids()) {
    Dataset data = read_dataset(source, *encoders.text, labels, on_chunk);
    report_cache(data, observer);
    report_source(source, observer);
    return data;
  }
  IdEncoder encoder(*encoders.ids, source);
  observer.fact("input", name + ": " + encoder.description());
  Dataset data = read_dataset(source, encoder, labels, on_chunk);
  report_source(source, observer);
  for (const std::string& note : encoder.notes()) observer.note(note);
  return data;
}

void note_missing_labels(const Targets& targets, const LabelSpool& labels, Observer& observer) {
  if (targets.missing_labels() > 0) observer.note(targets.note_on_missing(labels.heading().file));
}

TrainingData read_train(RowSource& source, const Encoders& encoders, const DataJob& job) {
  const TrainOptions& options = job.options;
  const LabelHints hints = {.task = task_named(options.task),
                            .positive = options.positive,
                            .transform = transform_named(options.label_transform).value(),
                            .missing = options.columns.missing_label,
                            .tag_names = options.columns.label_names,
                            .classes_are_values = job.rules.are_first(),
                            .were_amounts = !job.rules.are_first() && continues_a_regression(options, job.model)};
  const bool wants_amounts = hints.task == Task::regression || hints.transform != LabelTransform::none;
  LabelSpool labels(LabelSpelling{hints.missing, wants_amounts || hints.classes_are_values});
  TrainingData data{.train = read_with_progress(source, encoders, labels, job.observer),
                    .cross_validates = cross_validates(options),
                    .trained_on_ids = source.holds_token_ids()};
  if (options.pretraining.enabled) {
    split_unlabelled(job, data);
    return data;
  }
  InferredTask inferred = infer_task(labels, hints);
  if (inferred.scheme.tag_column.empty()) require_list_for_names(source);
  inferred.scheme.standardizing = standardizing_of(options, inferred.scheme.task, *job.model.architecture);
  Targets& targets = data.train.targets;
  targets = Targets(std::move(inferred.scheme));
  targets.append(labels);
  targets.record_grades();
  job.observer.fact("task", targets.scheme().description());
  if (!inferred.note.empty()) job.observer.note(inferred.note);
  note_missing_labels(targets, labels, job.observer);
  assign_roles(job, labels, data);
  require_a_bias_where_needed(data.train);
  return data;
}

// A competition's test table may carry the label's column with nothing in it, or with -1 throughout.
bool holds_no_label(const LabelSpool& labels, const LabelScheme& scheme) {
  const ClassIndex classes(scheme.classes);
  return !labels.any_cell([&](const LabelCells& block, size_t cell) {
    const std::string_view text = block.cells[cell];
    if (text.empty() || block.is_missing(cell) || is_named_missing(text, scheme.missing)) return false;
    return (!is_placeholder(text) && !means_missing(text) && text != "[]") || classes.find(text);
  });
}

Dataset read_held_out(RowSource& source, const Encoders& encoders, const LabelScheme& scheme, const DataJob& job) {
  LabelSpool labels;
  Dataset data = read_with_progress(source, encoders, labels, job.observer);
  const bool optional = source.request().labels_optional;
  if (!source.request().in_windows) data.targets = Targets(scheme);
  if (!source.request().in_windows && !(optional && holds_no_label(labels, scheme))) {
    try {
      data.targets.append(labels);
    } catch (const InputError& error) {
      if (!optional) throw;
      refuse("{}{}", error.what(), kHowNotToScore);
    }
    if (std::ranges::none_of(all_rows(data.targets.rows()),
                             [&](uint32_t row) { return data.targets.has_a_label(row); })) {
      refuse("{}: every label is missing, so there is nothing to score.\nFill some in, or pass that table as --test.",
             labels.heading().file);
    }
    note_missing_labels(data.targets, labels, job.observer);
  }
  if (!job.rules.are_first()) leave_seen_rows_unscored(data, job.seen, job.observer);
  return data;
}

}  // namespace

RowSplit TrainingData::split(int32_t fold) const {
  RowSplit split = folds.split(fold);
  if (train.has_targets() && labels().table_columns().size() == 1 && labels().list_column.empty() &&
      train.targets.missing_labels() > 0)
    std::erase_if(split.train, [&](uint32_t row) { return !train.targets.has_a_label(row); });
  if (&held_out_table() != &train) split.valid = all_rows(held_out_table().tokens.rows());
  return split;
}

std::vector<const Dataset*> TrainingData::tables() const {
  std::vector tables = {&train};
  if (valid_table) tables.push_back(&*valid_table);
  if (test) tables.push_back(&*test);
  return tables;
}

std::vector<const Dataset*> TrainingData::predicted_tables() const {
  std::vector<const Dataset*> tables;
  if (further_valid() != nullptr) tables.push_back(further_valid());
  if (test) tables.push_back(&*test);
  return tables;
}

size_t TrainingData::outputs() const { return masking ? size_t{op::kWordScores} : labels().outputs(); }

std::string TrainingData::task_in_words() const {
  return masking ? fmt::format("masked language modelling, on {:.3g}% of the tokens", 100 * masking->rate)
                 : labels().description();
}

Metrics TrainingData::metrics_of(const Dataset& table, std::span<const uint32_t> rows,
                                 std::span<const float> logits) const {
  return masking ? masked_metrics(logits) : compute_metrics(table.targets, rows, logits);
}

int64_t TrainingData::longest_row() const {
  int64_t longest = 0;
  for (const Dataset* table : tables()) longest = std::max(longest, table->tokens.longest_row());
  return longest;
}

TrainingData read_training_data(const DataJob& job, const Path& tokenizer_folder) {
  const TrainOptions& options = job.options;
  const ModelFolder& model = job.model;
  Observer& observer = job.observer;
  const Sources sources = open_sources(options, job.rules);
  check_carried_columns(options.columns, predicted_sources(options, sources), observer);
  const ModelLimits limits = model.limits();
  const EncodeOptions encoding = {options.tokenizing.max_length.value_or(0),
                                  truncation_named(options.tokenizing.truncate), options.tokenizing.kmer.value_or(0)};
  std::optional<Masking> masking;
  if (options.pretraining.enabled)
    masking = masking_of(tokenizer_folder, options.pretraining.mask_rate, limits.vocabulary_size);
  Encoders encoders;
  if (sources.any([](const RowSource& source) { return source.holds_token_ids(); })) {
    encoders.ids = {find_special_ids(tokenizer_folder, model.path, options.tokenizing.pad_id), encoding, limits};
    if (const std::string& note = encoders.ids->special.note; !note.empty()) observer.note(note);
  }
  if (sources.any([](const RowSource& source) { return !source.holds_token_ids(); })) {
    encoders.text.emplace(tokenizer_folder, encoding, limits, static_cast<int>(options.resources.threads.value_or(1)));
    observer.fact("tokenizer", describe_tokenizer(tokenizer_folder));
  }

  TrainingData data = read_train(*sources.train, encoders, job);
  data.masking = std::move(masking);
  if (data.masking) observer.fact("task", data.task_in_words());
  if (sources.valid) data.valid_table = read_held_out(*sources.valid, encoders, data.labels(), job);
  if (sources.test) data.test = read_held_out(*sources.test, encoders, data.labels(), job);
  if (encoders.ids) data.special_ids = encoders.ids->special;
  for (const Dataset* table : data.tables()) {
    check_values_of_by(options.columns, *table);
    if (data.masking) require_words(*table, *data.masking);
  }
  data.repeat_warnings = leave_repeats_unscored(job, data);
  return data;
}

void save_tokenizer(const TrainingData& data, const Path& tokenizer_folder, const Path& destination) {
  if (!data.special_ids || data.special_ids->from_tokenizer) {
    export_tokenizer(tokenizer_folder, destination);
    return;
  }
  for (const Path& file : tokenizer_files_in(tokenizer_folder)) {
    const Path copy = destination / file.filename();
    copy_file(file, copy);
    // The files of the Hub's cache may be read-only.
    permissions(copy, std::filesystem::perms::owner_write, std::filesystem::perm_options::add);
  }
}

}  // namespace tightfit
