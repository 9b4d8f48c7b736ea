#include "train/tables/training_data.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "data/cells/class_names.h"
#include "data/cells/label_cells.h"
#include "data/files/python_files.h"
#include "data/labels/label_spelling.h"
#include "data/labels/label_spool.h"
#include "data/labels/placeholders.h"
#include "data/labels/task_inference.h"
#include "data/labels/word_tags.h"
#include "data/rows/label_list.h"
#include "data/rows/row_source.h"
#include "data/tokens/id_encoder.h"
#include "data/tokens/masking.h"
#include "data/tokens/reading_report.h"
#include "data/tokens/row_targets.h"
#include "data/tokens/text_encoder.h"
#include "tasks/registry.h"
#include "text/tokenizer.h"
#include "tightfit/errors.h"
#include "train/tables/carried_columns.h"
#include "train/tables/repeated_texts.h"
#include "train/tables/row_roles.h"
#include "train/tables/second_stage.h"

namespace tightfit {
namespace {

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
Sources open_sources(const DataSettings& settings) {
  Sources sources = {open_rows(settings.tables.train)};
  const RowSource& train = *sources.train;
  if (!settings.mask_rate) require_labels(train);
  const bool tags_words = train.request().tagging == Tagging::required;
  if (settings.tables.train.lists != LabelLists::targets && !tags_words) require_list_for_names(train);
  const auto open_held_out = [&](TableRequest request) {
    request.expect_labels(train.label_names(), train.list_column());
    request.tagging = train.request().tagging;
    request.tag_unit = train.request().tag_unit;
    return open_rows(std::move(request));
  };
  if (settings.tables.valid) sources.valid = open_held_out(*settings.tables.valid);
  if (sources.valid && !settings.mask_rate) require_labels(*sources.valid);
  if (settings.tables.test) sources.test = open_held_out(*settings.tables.test);
  if (!sources.any([](const RowSource& source) { return !is_npy_file(source.request().path); })) {
    refuse_columns_of_array(train.request());
  }
  return sources;
}

std::vector<const RowSource*> predicted_sources(const SplitSettings& split, const Sources& sources) {
  std::vector<const RowSource*> predicted;
  if (split.holds_rows_out()) predicted.push_back(sources.train.get());
  if (sources.valid) predicted.push_back(sources.valid.get());
  if (sources.test) predicted.push_back(sources.test.get());
  return predicted;
}

// Each encoder is set only if some table needs it.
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
  const LabelHints& hints = job.settings.labels;
  const bool tags_words = source.request().tagging == Tagging::required;
  if (tags_words && !hints.positive.empty())
    refuse("--positive: only a binary task has a positive class, and this one is tagging.\nLeave it out.");
  LabelSpool labels(tags_words ? std::nullopt : std::optional(LabelSpelling{hints.missing, hints.wants_numbers()}));
  TrainingData data{.train = read_with_progress(source, encoders, labels, job.observer),
                    .cross_validates = job.settings.split.cross_validates(),
                    .trained_on_ids = source.holds_token_ids(),
                    .has_a_teacher = job.teachers_rows != nullptr};
  if (job.settings.mask_rate) {
    split_unlabelled(job, data);
    return data;
  }
  InferredTask inferred = tags_words ? infer_tags(labels, hints, source.request().tag_unit) : infer_task(labels, hints);
  if (inferred.scheme.tag_column.empty() && !tags_words) require_list_for_names(source);
  Targets& targets = data.train.targets;
  targets = Targets(std::move(inferred.scheme));
  const std::vector<std::string> notes = read_targets(labels, data.train);
  targets.record_grades();
  data.task = task_for(targets.scheme());
  job.observer.fact("task", data.task->description());
  if (!inferred.note.empty()) job.observer.note(inferred.note);
  if (!inferred.warning.empty()) data.warnings.push_back(inferred.warning);
  for (const std::string& note : notes) job.observer.note(note);
  if (!data.has_a_teacher) note_missing_labels(targets, labels, job.observer);
  assign_roles(job, labels, data);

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

void group_held_out(const LabelSpool& labels, Dataset& data) {
  const std::string& name = data.targets.scheme().group;
  const StringList* cells = data.other(name);
  if (cells == nullptr)
    refuse("{}: has labels, and no column {} to rank them in.\nAdd that column.", labels.heading().file,
           in_quotes(name));
  group_candidates({name, *cells, labels}, data.targets);
}

Dataset read_held_out(RowSource& source, const Encoders& encoders, const LabelScheme& scheme, const DataJob& job) {
  LabelSpool labels;
  Dataset data = read_with_progress(source, encoders, labels, job.observer);
  const bool optional = source.request().labels_optional;
  if (!source.request().in_windows) data.targets = Targets(scheme);
  if (!source.request().in_windows && !(optional && holds_no_label(labels, scheme))) {
    try {
      for (const std::string& note : read_targets(labels, data)) job.observer.note(note);
      if (scheme.ranks()) group_held_out(labels, data);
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
  if (!job.settings.first_rules && !job.seen.is_empty())
    leave_seen_rows_unscored(data, job.seen.among(data), job.observer);
  if (job.teachers_rows && data.has_targets()) leave_seen_rows_unscored(data, job.teachers_rows(data), job.observer);
  return data;
}

}  // namespace

RowSplit TrainingData::split(int32_t fold) const {
  RowSplit split = folds.split(fold);
  if (!has_a_teacher && train.has_targets() && labels().table_columns().size() == 1 && labels().list_column.empty() &&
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

int64_t TrainingData::longest_sequence() const {
  int64_t longest = 0;
  for (const Dataset* table : tables()) longest = std::max(longest, table->tokens.longest_sequence());
  return longest;
}

TrainingData read_training_data(const DataJob& job, const Path& tokenizer_folder) {
  const auto& [settings, model, seen, observer, teachers_rows] = job;
  const Sources sources = open_sources(settings);
  check_carried_columns(settings.tables.columns, predicted_sources(settings.split, sources), observer);
  const ModelLimits limits = model.limits();
  EncodeOptions encoding = settings.tokens.encoding;
  if (sources.train->request().tagging == Tagging::required && !settings.tokens.truncation_is_given)
    encoding.truncate = Truncate::windows;
  const std::shared_ptr<const Task> unlabelled_task =
      settings.mask_rate ? masked_lm_task(masking_of(tokenizer_folder, *settings.mask_rate, limits.vocabulary_size))
                         : nullptr;

  Encoders encoders;
  if (sources.any([](const RowSource& source) { return source.holds_token_ids(); })) {
    if (settings.tokens.symmetry != Symmetry::none)
      refuse("--augment: needs the texts, and a table here holds token ids.\nPass the texts, or leave it out.");
    encoders.ids = {find_special_ids(tokenizer_folder, model.path, settings.tokens.pad_id), encoding, limits};
    if (const std::string& note = encoders.ids->special.note; !note.empty()) observer.note(note);
  }
  if (sources.any([](const RowSource& source) { return !source.holds_token_ids(); })) {
    encoders.text.emplace(tokenizer_folder, encoding, limits, settings.tokens.threads, settings.tokens.prompting,
                          settings.tokens.symmetry);
    observer.fact("tokenizer", describe_tokenizer(tokenizer_folder));
  }

  TrainingData data = read_train(*sources.train, encoders, job);
  data.truncate = encoding.truncate;
  data.has_prompts = settings.tokens.prompting.makes_prompts(settings.tables.columns.text_template);
  if (unlabelled_task) {
    data.task = unlabelled_task;
    observer.fact("task", data.task->description());
  }
  if (sources.valid) data.valid_table = read_held_out(*sources.valid, encoders, data.labels(), job);
  if (sources.test) data.test = read_held_out(*sources.test, encoders, data.labels(), job);
  if (encoders.ids) data.special_ids = encoders.ids->special;
  for (const Dataset* table : data.tables()) check_values_of_by(settings.tables.columns, *table);
  std::ranges::move(leave_repeats_unscored(job, data), std::back_inserter(data.warnings));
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
