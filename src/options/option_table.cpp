#include <fmt/ranges.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "data/labels/label_scheme.h"
#include "options/pretraining_options.h"
#include "tightfit/option_table.h"
#include "tightfit/options.h"

namespace tightfit {
namespace {

constexpr NumberRange kCount = {.lowest = 1, .highest = 1e12};
constexpr NumberRange kPositive = {.without_lowest = true};
// Padding may be any value, such as -1.
constexpr NumberRange kTokenId = {.lowest = -2147483648.0, .highest = 2147483647.0};
constexpr NumberRange kShare = {.highest = 1};
constexpr NumberRange kBelowOne = {.highest = 1, .without_highest = true};

constexpr const char* kDeviceHelp = "auto, cpu, tpu, cuda[:N] or xla-cpu[:N], where N is how many devices";

const OptionRules kMayChange = {.may_change = true};
const OptionRules kNeedsLabels = {.needs_labels = true};

// The default hyperparameters suit each other, so a change in any of these has all of them worked out again.
OptionRules hyperparameter(OptionRules rules = {}) {
  rules.default_follows = {"lr",        "model",       "random-init", "lora",       "freeze",
                           "optimizer", "batch-size",  "train",       "rows",       "label",
                           "task",      "epochs",      "max-steps",   "valid",      "valid-fraction",
                           "folds",     "fold-column", "metric",      "eval-every", "patience"};
  return rules;
}

Option required(Option option) {
  option.required = true;
  return option;
}

Option text(std::string name, Option::Field field, std::string placeholder, std::string help, OptionRules rules = {}) {
  return {.name = std::move(name),
          .field = field,
          .placeholder = std::move(placeholder),
          .help = std::move(help),
          .rules = std::move(rules)};
}

Option flag(std::string name, bool& field, std::string help, OptionRules rules = {}) {
  return text(std::move(name), &field, "", std::move(help), std::move(rules));
}

Option number(std::string name, Option::Field field, std::string placeholder, NumberRange range, std::string help,
              OptionRules rules = {}) {
  Option option = text(std::move(name), field, std::move(placeholder), std::move(help), std::move(rules));
  option.range = range;
  return option;
}

Option choice(std::string name, std::string& field, std::vector<std::string> choices, std::string help,
              OptionRules rules = {}) {
  Option option =
      text(std::move(name), &field, fmt::format("{}", fmt::join(choices, "|")), std::move(help), std::move(rules));
  option.choices = std::move(choices);
  return option;
}

Option text_columns(std::string name, std::vector<std::string>& field, std::string help, OptionRules rules = {}) {
  Option option = text(std::move(name), &field, "COL [COL2]", std::move(help), std::move(rules));
  option.most_words = 2;
  return option;
}

Option text_template(Columns& columns) {
  return text("template", &columns.text_template, "TEXT", "one text from several columns, such as \"{title}: {body}\"",
              {.replaces = {"text"}});
}

// `table` is the flag that names the .npy file of token ids, and `start` is what their own flags start with.
Option labels(const std::string& start, Arrays& arrays, const std::string& table) {
  return text(start + "labels", &arrays.labels, "FILE", "a .npy file of labels, when " + table + " is one of token ids",
              {.may_change = true, .needs_labels = true});
}

Option mask(const std::string& start, Arrays& arrays, const std::string& table) {
  return text(start + "mask", &arrays.mask, "FILE", "a .npy file with the attention mask of " + table,
              {.may_change = true, .needs_labels = table == "--test"});
}

Option task(std::string& field, std::string help) {
  return choice("task", field, {kTaskNames.begin(), kTaskNames.end()}, std::move(help), kNeedsLabels);
}

Option base_model(std::string& field) {
  return text("base-model", &field, "NAME", "if --model is an adapter, the model under it [the one that it names]",
              {.may_change = true, .needs_labels = true});
}

Option revision(std::string& field) {
  return text("revision", &field, "REV", "the branch, tag or commit of --model on the Hub [its latest]", kMayChange);
}

Option exports(std::vector<std::string>& field) {
  return {.name = "export",
          .field = &field,
          .placeholder = "model|adapter|none",
          .help = "what to save [all that apply]",
          .choices = {"model", "adapter", "none"},
          .rules = {.may_change = true, .default_follows = {"lora"}}};
}

Option id(Columns& columns) {
  return text("id", &columns.id, "COL", "the column that identifies a row [id if there is one, else the row number]",
              kNeedsLabels);
}

Option keep_columns(Columns& columns) {
  return text("keep-columns", &columns.keep, "COL...", "columns to copy to the predictions",
              {.may_change = true, .needs_labels = true});
}

Option by(Columns& columns) {
  return text("by", &columns.by, "COL", "also give the metrics for each value of this column",
              {.may_change = true, .needs_labels = true});
}

Option missing_label(Columns& columns) {
  return text("missing-label", &columns.missing_label, "VALUE...", "labels that stand for no label, such as -1 or NA",
              kNeedsLabels);
}

Option overwrite_file(bool& field) { return flag("overwrite", field, "replace --out, whatever it holds"); }

Option sample_submission(std::string& field, const std::string& written) {
  return text("sample-submission", &field, "FILE", "write " + written + " in this table's columns and order",
              {.may_change = true, .needs_labels = true});
}

Option submit(std::string& field) {
  return choice("submit", field, {"probability", "class"}, "what a submission holds [as the sample suggests]",
                {.may_change = true, .needs_labels = true});
}

Option no_header(Columns& columns) {
  return flag("no-header", columns.no_header, "the first line is a row; columns are 1, 2, ...");
}

OptionGroup reading_group(Reading& options) {
  return {
      "Files",
      {text("delimiter", &options.delimiter, "D", "comma, semicolon, tab, bar or a character [detected]", kMayChange),
       text("encoding", &options.encoding, "NAME", "such as utf-8, utf-16 or cp1251 [detected]", kMayChange),
       choice("quotes", options.quotes, {"csv", "literal"}, "whether quotes enclose fields [csv; detected in TSV]",
              kMayChange),
       choice("decimal", options.decimal, {"point", "comma"},
              "the mark in labels and weights [detected beside semicolons, else point]",
              {.may_change = true, .needs_labels = true}),
       number("skip-lines", &options.skip_lines, "N", {.highest = 1e12}, "lines above the table [detected]",
              kMayChange),
       text("sheet", &options.sheet, "NAME", "of a workbook [its only one]", kMayChange)}};
}

Option escape_formulas(bool& field) {
  return flag("escape-formulas", field, "in CSV and TSV, also escape plain ids such as -dQw4, and a submission's ids",
              {.may_change = true, .needs_labels = true});
}

Option threads(std::optional<int64_t>& field) {
  return number("threads", &field, "N", {.lowest = 1, .highest = 1024},
                "threads to use [OMP_NUM_THREADS, else all the cores allowed]", kMayChange);
}

Option quiet(bool& field) {
  return flag("quiet", field, "print no header and no progress", {.may_change = true, .is_recorded = false});
}

OptionGroup tokenizing_group(Tokenizing& options, const std::string& default_length, const std::string& default_part) {
  return {"Tokens",
          {number("max-length", &options.max_length, "N", {}, "the most tokens in a row [" + default_length + "]",
                  {.default_follows = {"model"}}),
           choice("truncate", options.truncate, {"head", "tail", "both", "windows"},
                  "the part of a long text that is kept; windows reads all of it [" + default_part + "]",
                  {.needs_labels = true, .default_follows = {"task", "train", "label"}}),
           number("pad-id", &options.pad_id, "ID", kTokenId,
                  "the id that pads rows of token ids [the tokenizer's, else the config's]"),
           flag("uppercase", options.uppercase, "turn a to z into capitals first, as a soft-masked genome needs"),
           number("kmer", &options.kmer, "K", {.highest = kLongestKmer},
                  "cut sequence into overlapping K-mers, as DNABERT needs; 0 does not [the model's]"),
           text("tokenizer", &options.tokenizer, "NAME", "a Hub name or folder to take the tokenizer from [the model]",
                {.may_change = true, .replaces = {"train-tokenizer"}})}};
}

OptionGroup resources_group(Resources& options, const std::string& device_help) {
  return {"Resources",
          {text("device", &options.device, "D", device_help, kMayChange),
           text("memory", &options.memory, "SIZE",
                "the most host memory to use, such as 6GiB [what is available, less a margin]", kMayChange),
           text("device-memory", &options.device_memory, "SIZE",
                "the most to use on each device, such as 15GiB [what the device reports]", kMayChange),
           choice("precision", options.precision, {"auto", "f32", "bf16", "f16", "int16", "int8"},
                  "auto is bf16 where the device has it, else f16 on a GPU, and int16 on a CPU where that beats f32; "
                  "int8 only predicts",
                  kMayChange),
           threads(options.threads),
           text("rank-timeout", &options.rank_timeout, "TIME",
                "under mpiexec or srun, how long a rank may be silent [20s]", kMayChange),
           text("dump-stablehlo", &options.dump_stablehlo, "DIR", "write each program that XLA gets as a .mlir file",
                kMayChange)}};
}

OptionGroup training_resources_group(TrainOptions& training, const std::string& device_help) {
  Resources& options = training.resources;
  OptionGroup group = resources_group(options, device_help);
  group.options.insert(
      group.options.begin() + 2,
      {choice("state", training.state, {"f32", "bf16"}, "the type in which weights, gradients and moments are kept"),
       text("spill-dir", &training.spill_dir, "DIR", "keep those in a file there, and stream them through memory",
            kMayChange),
       choice("layout", options.layout, {"auto", "replicated", "sharded-optimizer", "fully-sharded"},
              "how several devices hold the weights and the optimizer's state; auto is chosen by the memory",
              kMayChange)});
  return group;
}

OptionGroup optimisation_group(Optimisation& options) {
  return {"Optimisation",
          {number("epochs", &options.epochs, "N", {.highest = 1e6, .without_lowest = true},
                  "passes over the training rows [3; more for a small table, unless --lr is given]",
                  hyperparameter({.replaces = {"max-steps"}})),
           number("max-steps", &options.max_steps, "N", kCount, "replaces the epochs, for the schedule too"),
           number("batch-size", &options.batch_size, "N", kCount,
                  "rows in an optimizer step; a tagger's windows, or a ranking's groups"),
           number("lr", &options.lr, "RATE", {},
                  "the peak learning rate; giving it turns off the other chosen defaults [by the model's size]",
                  hyperparameter()),
           number("head-lr", &options.head_lr, "RATE", {},
                  "the peak rate of the head [higher for a new head; as --lr if that is given]", hyperparameter()),
           choice("head-start", options.head_start, {"random", "prior", "constant"},
                  "how a new output layer starts: prior gives it the bias of the best constant, and constant zero "
                  "weights too [by the task; random with --lr]",
                  hyperparameter(kNeedsLabels)),
           number("layer-decay", &options.layer_decay, "X", {.highest = 1, .without_lowest = true},
                  "each layer's rate is this times that of the layer after it [1]"),
           choice("optimizer", options.optimizer, {"adamw", "lamb"}, "lamb scales each tensor's step by its norm"),
           number("weight-decay", &options.weight_decay, "X", {}, "never on biases or norms"),
           number("betas", &options.betas, "B1 B2", kBelowOne, "the moments' decay rates"),
           number("eps", &options.eps, "X", kPositive, "the optimizer's epsilon"),
           number("warmup", &options.warmup, "SHARE", kShare,
                  "the warm-up, as a share of the steps [0.1; 0.2 for a deep encoder, unless --lr is given]",
                  hyperparameter({.replaces = {"warmup-steps"}})),
           number("warmup-steps", &options.warmup_steps, "N", {}, "the warm-up, in steps", {.replaces = {"warmup"}}),
           choice("schedule", options.schedule, {"linear", "cosine", "constant"}, "the rate after the warm-up"),
           number("clip", &options.clip, "NORM", {}, "the largest global gradient norm; 0 is off"),
           number("seed", &options.seed, "N", {}, "decides the split, the order, new weights and dropout"),
           flag("no-shuffle", options.no_shuffle, "take the rows in the table's order")}};
}

OptionGroup task_group(TrainOptions& options) {
  return {
      "Task",
      {task(options.task, "what the labels mean [inferred from their values]"),
       text("positive", &options.positive, "NAME",
            "a binary task's positive class [a word such as yes, or as the column's name says]", kNeedsLabels),
       choice("label-transform", options.label_transform, {"log1p", "log10p", "none"},
              "regress on the logarithm of one plus each label; predictions are turned back", kNeedsLabels),
       flag("no-standardize", options.no_standardize, "take a regression's loss in the labels' own unit", kNeedsLabels),
       choice("loss", options.loss, {"bce", "cross-entropy", "focal", "mse", "mae", "huber"},
              "what training lowers [by the task]", kNeedsLabels),
       choice("class-weight", options.class_weight, {"balanced"}, "give each class the same weight in the loss",
              kNeedsLabels),
       number("label-smoothing", &options.label_smoothing, "X", kBelowOne,
              "move this share of each target toward even odds [0]", kNeedsLabels)}};
}

OptionGroup folding_group(Folding& options) {
  return {"Folds",
          {number("folds", &options.folds, "K", {.lowest = 2, .highest = 1e6}, "cross-validate over K stratified folds",
                  {.needs_labels = true, .replaces = {"valid-fraction", "fold-column"}}),
           number("fold", &options.fold, "I", {.highest = 1e6},
                  "train only this fold, from 0, and add it to those in --out",
                  {.may_change = true, .needs_labels = true, .is_recorded = false}),
           text("fold-column", &options.fold_column, "COL",
                "the column that gives each row's fold; -1 is always trained on",
                {.needs_labels = true, .replaces = {"valid-fraction", "folds"}}),
           text("group", &options.group, "COL", "rows with the same value here are never split; a ranking orders them",
                kNeedsLabels)}};
}

OptionGroup choosing_group(Choosing& options) {
  return {"Choosing the model",
          {text("metric", &options.metric, "NAME",
                "what --keep and --patience go by [auc; accuracy for multiclass and choices; mse for regression; f1 "
                "for tokens; ndcg for ranking]",
                {.default_follows = {"label-transform"}}),
           number("eval-every", &options.eval_every, "STEPS", kCount,
                  "how often to evaluate [at each epoch's end; always after the last step]"),
           choice("keep", options.keep, {"best", "last"},
                  "which weights to keep [best; last with folds, or with few validation rows and no --lr]",
                  hyperparameter()),
           number("patience", &options.patience, "N", kCount,
                  "stop after this many evaluations in a row that are no better")}};
}

OptionGroup checkpointing_group(Checkpointing& options) {
  return {
      "Checkpoints",
      {number("save-every", &options.save_every, "STEPS", kCount, "how often to save one [about every five minutes]",
              {.may_change = true, .replaces = {"no-checkpoint"}}),
       text("checkpoint-dir", &options.checkpoint_dir, "DIR",
            "where they and the best weights wait [checkpoint/ in --out]", kMayChange),
       flag("no-checkpoint", options.no_checkpoint, "save none", {.may_change = true, .replaces = {"save-every"}}),
       flag("resume", options.resume, "go on with the run in --out, or start it if there is none",
            {.may_change = true, .is_recorded = false, .replaces = {"overwrite"}}),
       text("resume-from", &options.resume_from, "DIR", "go on with the run in this folder, which is only read",
            {.may_change = true, .is_recorded = false}),
       text("max-time", &options.max_time, "TIME", "save, export and predict before so long has passed, such as 8h30m",
            kMayChange)}};
}

OptionGroup training_data_group(TrainOptions& options) {
  return {
      "Data",
      {required(text("train", &options.train, "FILE...",
                     "tables (CSV, TSV, JSON, Parquet, Arrow or .xlsx), or a .npy file of token ids", kMayChange)),
       text("valid", &options.valid, "FILE", "a labelled table to score after each epoch",
            {.may_change = true, .replaces = {"valid-fraction"}}),
       text("test", &options.test, "FILE", "a table, FASTA or .txt file to predict at the end",
            {.may_change = true, .needs_labels = true}),
       text_columns("text", options.columns.text, "the column of texts or of lists of token ids, or the two of a pair",
                    {.replaces = {"template"}}),
       text_template(options.columns),
       text("label", &options.columns.label, "COL...", "the label columns, or one column of lists, tags or spans",
            kNeedsLabels),
       text("choices", &options.columns.choices, "COL...",
            "for multiple choice, the column of each choice; --label has the answer", kNeedsLabels),
       text("label-names", &options.columns.label_names, "NAME...",
            "names for the numbers in a list [COL_0, COL_1, ...]", kNeedsLabels),
       missing_label(options.columns),
       text_columns("valid-text", options.valid_text, "the text columns of --valid [as --text]"),
       text_columns("test-text", options.test_text, "the text columns of --test [as --text]", kNeedsLabels),
       id(options.columns),
       text("weight", &options.weight, "COL", "the column of each training row's weight in the loss", kNeedsLabels),
       keep_columns(options.columns),
       by(options.columns),
       number("valid-fraction", &options.valid_fraction, "SHARE", kBelowOne,
              "hold out this share of each class; 0 trains on everything [0.1 without --valid or folds]"),
       number("rows", &options.rows, "N", kCount, "use only the first N rows of --train"),
       no_header(options.columns),
       labels("", options.arrays, "--train"),
       mask("", options.arrays, "--train"),
       labels("valid-", options.valid_arrays, "--valid"),
       mask("valid-", options.valid_arrays, "--valid"),
       labels("test-", options.test_arrays, "--test"),
       mask("test-", options.test_arrays, "--test")}};
}

// Lists the options of a command that runs a trained model on a table. The table's go between the model's groups.
OptionTable table_pass(PredictorOptions& predictor, std::string& data, Columns& columns, Arrays& arrays,
                       std::string label_help) {
  OptionTable table = option_table(predictor);
  table.insert(
      table.begin() + 1,
      {"Data",
       {required(text("data", &data, "FILE", "a table, or a .npy file of token ids; for predict also FASTA or .txt")),
        text_columns("text", columns.text, "the text column, or the two of a pair [the run's]"), text_template(columns),
        text("label", &columns.label, "COL...", std::move(label_help)), no_header(columns),
        labels("", arrays, "--data"), mask("", arrays, "--data")}});
  table.insert(table.begin() + 2, reading_group(columns.reading));
  return table;
}

OptionTable classifier_table(TrainOptions& options, const std::string& device_help, Option out) {
  return {{"Model",
           {required(text("model", &options.model, "NAME", "a Hub name or a folder, of a model or a LoRA adapter",
                          kMayChange)),
            revision(options.revision), base_model(options.base_model),
            choice("pooling", options.pooling, {"first", "mean", "last", "attention"},
                   "how a row's tokens become one vector [as the model's own classifier]",
                   {.needs_labels = true, .default_follows = {"model"}}),
            text("head", &options.head, "stock|linear|mlp:N",
                 "the layers after the pooling [as the model's own classifier]", kNeedsLabels),
            number("dropout", &options.dropout, "P", kBelowOne,
                   "the rate at every site [the config's; 0 for a regression, unless --lr is given]", hyperparameter()),
            number("head-dropout", &options.head_dropout, "P", kBelowOne, "the rate in the head [as --dropout]",
                   kNeedsLabels),
            text("add-tokens", &options.add_tokens, "TOKEN...",
                 "new tokens for the tokenizer and the embeddings, such as a field marker, or \\n for a newline",
                 kNeedsLabels),
            flag("random-init", options.random_init,
                 "read only the config and the tokenizer, and start from random weights"),
            number("freeze", &options.freeze, "N", {}, "train neither the embeddings nor the first N layers"),
            number("lora", &options.lora, "RANK", {.lowest = 1, .highest = 4096},
                   "train only the head, and adapters of this rank on every linear layer"),
            number("lora-alpha", &options.lora_alpha, "X", kPositive,
                   "an adapter is scaled by this over the rank [twice the rank]", {.default_follows = {"lora"}})}},
          training_data_group(options),
          reading_group(options.columns.reading),
          tokenizing_group(options.tokenizing, "the model's limit, at most 512", "head; windows for tagging"),
          task_group(options),
          optimisation_group(options.optimisation),
          folding_group(options.folding),
          choosing_group(options.choosing),
          checkpointing_group(options.checkpointing),
          training_resources_group(options, device_help),
          {"Output",
           {std::move(out), exports(options.exports),
            choice("export-dtype", options.export_dtype, {"f32", "bf16", "f16"},
                   "the saved model's type [f32; above 1B parameters the source's, unless that would round the "
                   "training away]",
                   kMayChange),
            sample_submission(options.sample_submission, "submission.csv from --test,"), submit(options.submit),
            escape_formulas(options.escape_formulas),
            flag("profile", options.profile, "show the steps' time by stage and by op, and write a trace",
                 {.may_change = true, .is_recorded = false}),
            flag("overwrite", options.overwrite, "replace a run that is already there, once the new one has finished",
                 {.may_change = true, .is_recorded = false, .replaces = {"resume"}}),
            quiet(options.quiet)}}};
}

OptionTable training_table(TrainOptions& options, const std::string& device_help, Option out) {
  OptionTable table = classifier_table(options, device_help, std::move(out));
  if (options.pretraining.enabled) adapt_to_pretraining(table, options.pretraining);
  return table;
}

}  // namespace

OptionTable option_table(TrainOptions& options) {
  return training_table(
      options, kDeviceHelp,
      required(text("out", &options.out, "DIR", "the folder for the model, the predictions and the log", kMayChange)));
}

OptionTable plan_option_table(TrainOptions& options) {
  OptionTable table = training_table(
      options,
      kDeviceHelp + std::string("; or one that is not attached, such as cuda:t4, cuda:t4x2, cuda:a100 or tpu:v5e-8"),
      text("out", &options.out, "DIR", "taken so that train's flags can be passed unchanged; nothing is written",
           kMayChange));
  table.front().options.push_back(
      flag("pretrain", options.pretraining.enabled, "take pretrain's flags, and plan that"));
  return table;
}

OptionTable option_table(PredictorOptions& options) {
  return {{"Model",
           {required(text("model", &options.models, "NAME...",
                          "a run's folder, or the Hub name or folder of a classifier or tagger; several are averaged")),
            revision(options.revision), base_model(options.base_model),
            task(options.task, "what a stock classifier's outputs mean [as its config says]"),
            text("choices", &options.choices, "COL...", "for multiple choice, the column of each choice [the run's]"),
            choice("pooling", options.pooling, {"first", "mean", "last"},
                   "how a row's tokens become its embedding [as the model does it]")}},
          tokenizing_group(options.tokenizing, "the run's, else the model's limit, at most 512",
                           "the run's, else head; windows for a tagger"),
          resources_group(options.resources, kDeviceHelp)};
}

OptionTable option_table(PredictOptions& options) {
  OptionTable table = table_pass(options.predictor, options.data, options.columns, options.arrays,
                                 "names for the predicted columns [the run's labels]");
  table[1].options.insert(
      table[1].options.end(),
      {id(options.columns), keep_columns(options.columns),
       text("group", &options.group, "COL",
            "the column that joins a ranking's candidates, if the sample has a row for each group [the run's]")});
  table.push_back(
      {"Output",
       {required(text("out", &options.out, "FILE",
                      "the file to write: .csv, .tsv or .jsonl, with or without .gz, or .parquet")),
        choice("output", options.output, {"probability", "class", "logit", "embedding"},
               "what to write; a regression gives its values, and a tagger entities or, with class, each word's tag"),
        number("threshold", &options.threshold, "P", kShare, "for classes, the least probability of a positive [0.5]"),
        text("positive", &options.positive, "NAME", "of two classes, the one whose probability is written [the run's]"),
        flag("per-fold", options.per_fold, "write each model's own columns after those of the mean"),
        sample_submission(options.sample_submission, "--out"), submit(options.submit),
        escape_formulas(options.escape_formulas), overwrite_file(options.overwrite), quiet(options.quiet)}});
  return table;
}

OptionTable option_table(EvaluateOptions& options) {
  OptionTable table =
      table_pass(options.predictor, options.data, options.columns, options.arrays, "the label columns [the run's]");
  table[1].options.insert(table[1].options.end(), {missing_label(options.columns), by(options.columns),
                                                   text("group", &options.group, "COL",
                                                        "the column that joins a ranking's candidates [the run's]")});
  table.push_back({"Output", {quiet(options.quiet)}});
  return table;
}

OptionTable option_table(TokenizeOptions& options) {
  return {{"Model",
           {text("model", &options.model, "NAME", "a Hub name or a folder; only its tokenizer is needed"),
            revision(options.revision), base_model(options.base_model)}},
          {"Data",
           {required(text("data", &options.data, "FILE", "a table, FASTA, or .txt with a text a line")),
            text_columns("text", options.columns.text, "the text column, or the two of a pair"),
            text_template(options.columns), number("rows", &options.rows, "N", kCount, "use only the first N rows"),
            no_header(options.columns)}},
          reading_group(options.columns.reading),
          tokenizing_group(options.tokenizing, "the model's limit, at most 512; 0 is no limit", "head"),
          {"Resources", {threads(options.threads)}},
          {"Output",
           {required(text("out", &options.out, "FILE", "a .jsonl or .npy file to write")),
            text("mask-out", &options.mask_out, "FILE", "a .npy file for the attention mask of a .npy --out"),
            overwrite_file(options.overwrite), quiet(options.quiet)}}};
}

OptionTable option_table(DevicesOptions& options) {
  return {{"Devices",
           {flag("check", options.check, "train a tiny model on each, compare it with the CPU, and time one block"),
            text("device", &options.device, "D", "only this one: cpu, tpu, cuda[:N] or xla-cpu[:N] [all]"),
            threads(options.threads)}},
          {"Output", {quiet(options.quiet)}}};
}

}  // namespace tightfit
