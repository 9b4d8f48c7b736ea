#include "train/settings/settings.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/dtype.h"
#include "data/labels/label_scheme.h"
#include "data/labels/label_transform.h"
#include "data/tokens/text_encoder.h"
#include "graph/model.h"
#include "learner/learner_options.h"
#include "metrics/entities.h"
#include "model_files/chat_template.h"
#include "model_files/model_folder.h"
#include "model_files/weight_source.h"
#include "models/architecture.h"
#include "models/classifier.h"
#include "optim/optimizer.h"
#include "outputs/submission.h"
#include "run_folder/run_folder.h"
#include "runtime/state_layout.h"
#include "tasks/model_record.h"
#include "train/settings/first_stage.h"

namespace tightfit {
namespace {

Tagging tagging_of(const TrainOptions& options, bool first_rules) {
  if (task_named(options.task) == TaskKind::tokens) return Tagging::required;
  const bool is_open = options.task.empty() && options.columns.choices.empty() && options.label_transform.empty();
  return is_open && !first_rules && !options.pretraining.enabled ? Tagging::inferred : Tagging::none;
}

TableSettings table_settings(const TrainOptions& options, bool holds_rows_out, bool first_rules) {
  const Columns& columns = options.columns;
  const TableRequest common = {.header = !columns.no_header,
                               .text = columns.text,
                               .text_template = columns.text_template,
                               .id = columns.id,
                               .others = carried_columns(columns),
                               .uppercase = options.tokenizing.uppercase,
                               .in_windows = options.pretraining.enabled,
                               .reading = columns.reading,
                               .keeps_totals = first_rules,
                               .takes_input_as_it_is = first_rules,
                               .choices = columns.choices,
                               .tagging = tagging_of(options, first_rules),
                               // Overlapping k-mers would widen every span.
                               .tag_unit = options.tokenizing.kmer > 0 ? TagUnit::character : TagUnit::token};
  const auto request_for = [&](const Path& path, const Arrays& arrays) {
    TableRequest request = common;
    request.path = path;
    request.label_array = arrays.labels;
    request.mask_array = arrays.mask;
    return request;
  };
  const auto held_out = [&](const Path& path, const std::vector<std::string>& text, const Arrays& arrays,
                            std::string_view flag_start) {
    TableRequest request = request_for(path, arrays);
    request.flag_start = flag_start;
    if (task_named(options.task) == TaskKind::ranking)
      request.others.push_back({options.folding.group, "--group", flag_start == "--test-"});
    request.text_optional = text.empty();
    if (text.empty()) return request;
    // The question goes with a text, whatever its column is called.
    const bool is_prompted = options.tokenizing.chat || !options.label_words.empty();
    request.text_template =
        is_prompted ? template_for_column(columns.text_template, text.front(), std::string(flag_start) + "text") : "";
    if (request.text_template.empty()) request.text = text;
    return request;
  };

  TableSettings tables{.train = request_for(options.train.front(), options.arrays), .columns = columns};
  TableRequest& train = tables.train;
  train.labels = columns.label;
  train.is_trained_on = true;
  train.further_may_lack_labels = !options.distilling.teacher.empty();
  train.lists = takes_tags(options.task) ? LabelLists::targets : LabelLists::inferred;
  train.list_names = columns.label_names;
  train.most_rows = options.rows.value_or(train.most_rows);
  // Ids matter only in a table that gets predictions, but one table at least must confirm the name.
  train.id_optional = !holds_rows_out && !(options.valid.empty() && options.test.empty());
  for (const std::string& path : std::span(options.train).subspan(1)) train.further.push_back({path});
  train.others = {{.name = options.weight, .flag = "--weight", .holds_numbers = true},
                  {options.folding.group, "--group"},
                  {.name = options.folding.fold_column, .flag = "--fold-column", .holds_numbers = true}};
  std::erase_if(train.others, [](const OtherColumn& column) { return column.name.empty(); });
  if (holds_rows_out) train.others.insert(train.others.end(), common.others.begin(), common.others.end());

  if (!options.valid.empty())
    tables.valid = held_out(options.valid, options.valid_text, options.valid_arrays, "--valid-");
  if (!options.test.empty()) tables.test = held_out(options.test, options.test_text, options.test_arrays, "--test-");
  if (tables.test) tables.test->labels_optional = true;
  return tables;
}

// An output layer without a bias can undo a scaling of the targets, but not a shift.
Standardizing standardizing_for(const Architecture& architecture, const TrainOptions& options) {
  const Model built =
      architecture.build({.pooling = pooling_named(options.pooling).value(), .head = head_named(options.head).value()});
  const auto is_bias = [](const Parameter& one) { return one.origin == Origin::output && one.shape.size() == 1; };
  return std::ranges::any_of(built.parameters, is_bias) ? Standardizing::shift_and_scale : Standardizing::scale;
}

// Rows without a label are what a teacher is for, so with one, an empty cell needs no flag.
std::vector<std::string> missing_labels_of(const TrainOptions& options) {
  std::vector<std::string> missing = options.columns.missing_label;
  if (!options.distilling.teacher.empty() && std::ranges::count(missing, "") == 0) missing.emplace_back();
  return missing;
}

LabelHints label_hints(const TrainOptions& options, const RunRules& rules, const ModelFolder& model) {
  return {
      .task = task_named(options.task),
      .positive = options.positive,
      .transform = transform_named(options.label_transform).value(),
      .missing = missing_labels_of(options),
      .tag_names = options.columns.label_names,
      .classes_are_values = rules.are_first(),
      .were_amounts = !rules.are_first() && continues_a_regression(options, model),
      .standardizing = options.no_standardize ? Standardizing::none : standardizing_for(*model.architecture, options),
      .f_beta = beta_of(options.choosing.metric).value_or(0),
      .choices = options.columns.choices,
      .group = options.folding.group};
}

Prompting prompting_of(const TrainOptions& options, const RunRules& rules, const ModelFolder& model) {
  Prompting prompting = {.merges_fields = rules.number < kRulesOfFields};
  // The frame that a model records belongs to its own tokenizer.
  const JsonFields recorded = options.tokenizing.tokenizer.empty() ? model.config : JsonFields(Json::Object{}, "");
  if (options.tokenizing.chat)
    prompting.chat = rules.chat ? *rules.chat : chat_frame_for(recorded, tokenizer_of(options.tokenizing, model));
  return prompting;
}

StepSettings step_settings(const Optimisation& options, const Choosing& choosing) {
  const Decay decay = options.schedule == "cosine"     ? Decay::cosine
                      : options.schedule == "constant" ? Decay::constant
                                                       : Decay::linear;
  return {.batch_size = options.batch_size,
          .shuffle_seed = options.no_shuffle ? std::nullopt : std::optional(static_cast<uint64_t>(options.seed)),
          .epochs = options.epochs.value(),
          .max_steps = options.max_steps,
          .learning_rate = options.lr.value(),
          .warmup_share = options.warmup.value_or(0),
          .warmup_steps = options.warmup_steps,
          .decay = decay,
          .eval_every = choosing.eval_every};
}

LearnerOptions learner_options(const TrainOptions& options, const Compute& compute) {
  const Optimisation& optimisation = options.optimisation;
  const Resources& resources = options.resources;
  return {.pooling = pooling_named(options.pooling).value(),
          .head = head_named(options.head).value(),
          .dropout = {options.dropout, options.head_dropout ? options.head_dropout : options.dropout},
          .compute = compute.precision,
          .state = options.state == "bf16" ? DType::bf16 : DType::f32,
          .frozen_layers = options.freeze,
          .lora = {options.lora.value_or(0), options.lora_alpha.value_or(0), options.lora_dropout.value_or(0),
                   options.lora_targets, options.lora_b_ratio.value_or(1)},
          .start = options.random_init ? WeightInit::random : WeightInit::pretrained,
          .seed = static_cast<uint64_t>(optimisation.seed),
          .optimizer = {optimisation.betas[0], optimisation.betas[1], optimisation.eps, optimisation.weight_decay,
                        optimisation.clip, &optimizer_named(optimisation.optimizer), optimisation.ema.value_or(0)},
          .layer_decay = optimisation.layer_decay.value_or(1),
          .head_rate = optimisation.head_lr,
          .budget = {compute.device_memory, sharding_named(resources.layout), resources.device_memory.empty(),
                     compute.host_memory, compute.host_memory_is_all},
          .spill_folder = options.spill_dir,
          .profiles = options.profile,
          .weight_seed = options.random_init ? std::nullopt : optimisation.split_seed,
          .temperature = options.distilling.temperature.value_or(1)};
}

}  // namespace

RateSchedule StepSettings::schedule(int64_t steps_per_epoch) const {
  const auto share_of = [](double share, int64_t whole) {
    return static_cast<int64_t>(std::ceil(share * static_cast<double>(whole)));
  };
  const int64_t total = max_steps.value_or(share_of(epochs, steps_per_epoch));
  return {learning_rate, warmup_steps.value_or(share_of(warmup_share, total)), total, decay};
}

DataSettings data_settings_of(const TrainOptions& options, const RunRules& rules, const ModelFolder& model,
                              const Compute& compute) {
  const Tokenizing& tokenizing = options.tokenizing;
  const SplitSettings split = {
      options.folding.folds, !options.folding.fold_column.empty(), options.valid_fraction.value_or(0),
      static_cast<uint64_t>(options.optimisation.split_seed.value_or(options.optimisation.seed))};
  return {
      .tables = table_settings(options, split.holds_rows_out(), rules.are_first()),
      .tokens = {{tokenizing.max_length.value(), truncation_named(tokenizing.truncate), tokenizing.kmer.value_or(0)},
                 tokenizing.pad_id,
                 compute.threads,
                 true,
                 prompting_of(options, rules, model),
                 symmetry_named(options.augment)},
      .labels = label_hints(options, rules, model),
      .mask_rate = options.pretraining.enabled ? std::optional(options.pretraining.mask_rate) : std::nullopt,
      .split = split,
      .first_rules = rules.are_first(),
      .swap_classes = options.swap_classes};
}

Settings settings_of(const TrainOptions& options, DataSettings data, const Compute& compute) {
  const std::string& head_start = options.optimisation.head_start;
  Settings settings = {
      .model = model_settings_of(options),
      .data = std::move(data),
      .loss = {options.loss, options.label_smoothing.value_or(0), !options.class_weight.empty()},
      .learner = learner_options(options, compute),

      .head_start = head_start == "constant" ? HeadStart::constant
                    : head_start == "prior"  ? HeadStart::prior
                                             : HeadStart::random,
      .steps = step_settings(options.optimisation, options.choosing),
      .selection = {options.choosing.metric, options.choosing.keep == "best", options.choosing.patience},
      .checkpoints = {!options.checkpointing.no_checkpoint, options.checkpointing.save_every},
      .resume = resume_settings_of(options),
      .exports = {std::ranges::count(options.exports, "model") > 0, std::ranges::count(options.exports, "adapter") > 0},
      .escapes_formulas = options.escape_formulas,
      .teacher = {options.distilling.teacher, options.distilling.teacher_weight.value_or(0),
                  options.distilling.temperature.value_or(1)}};
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16}) {
    if (options.export_dtype == name_of(dtype)) settings.exports.dtype = dtype;
  }
  if (!options.sample_submission.empty())
    settings.submission = {.sample = options.sample_submission, .kind = submitted_kind(options.submit)};
  return settings;
}

Path tokenizer_of(const Tokenizing& options, const ModelFolder& model) {
  return options.tokenizer.empty() ? model.tokenizer() : model_folder_in(options.tokenizer);
}

ModelSettings model_settings_of(const TrainOptions& options) {
  return {options.model,           options.model_name,  options.revision,   options.base_model,
          options.base_model_name, options.random_init, options.label_words};
}

ResumeSettings resume_settings_of(const TrainOptions& options) {
  const Checkpointing& given = options.checkpointing;
  return {options.out, given.resume, options.overwrite, given.resume_from, given.checkpoint_dir, options.folding.fold};
}

std::vector<OtherColumn> carried_columns(const Columns& columns) {
  std::vector<OtherColumn> carried;
  carried.reserve(columns.keep.size() + 1);
  for (const std::string& name : columns.keep) carried.push_back({name, "--keep-columns", true});
  if (!columns.by.empty()) carried.push_back({columns.by, "--by", true});
  return carried;
}

}  // namespace tightfit
