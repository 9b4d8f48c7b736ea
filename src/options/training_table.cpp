// Lists the options of `train`, `pretrain` and `plan`.

#include <string>
#include <utility>
#include <vector>

#include "options/common_options.h"
#include "options/option_kinds.h"
#include "options/pretraining_options.h"
#include "tightfit/option_table.h"
#include "tightfit/options.h"

namespace tightfit {
namespace declare {
namespace {

// The default hyperparameters suit each other, so a change in any of these has all of them worked out again.
OptionRules hyperparameter(OptionRules rules = {}) {
  rules.default_follows = {"lr",         "model",    "random-init",    "lora",  "freeze",      "optimizer",
                           "batch-size", "train",    "rows",           "label", "task",        "epochs",
                           "max-steps",  "valid",    "valid-fraction", "folds", "fold-column", "metric",
                           "eval-every", "patience", "label-words"};
  return rules;
}

Option exports(std::vector<std::string>& field) {
  return {.name = "export",
          .field = &field,
          .placeholder = "model|adapter|none",
          .help = "what to save [all that apply]",
          .choices = {"model", "adapter", "none"},
          .rules = {.may_change = true, .default_follows = {"lora"}}};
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
           number("ema", &options.ema, "DECAY", {.highest = 1, .without_lowest = true, .without_highest = true},
                  "evaluate and save a moving average of the weights, with a decay such as 0.99"),
           number("seed", &options.seed, "N", {}, "decides the split, the order, new weights and dropout"),
           number("split-seed", &options.split_seed, "N", {},
                  "decides the split and a new head's first weights in place of --seed, so that runs of several seeds "
                  "can be blended or merged [as --seed]"),
           flag("no-shuffle", options.no_shuffle, "take the rows in the table's order")}};
}

OptionGroup task_group(TrainOptions& options) {
  return {
      "Task",
      {task(options.task, "what the labels mean [inferred from their values]"),
       text("positive", &options.positive, "NAME",
            "a binary task's positive class [a word such as yes, or as the column's name says]", kNeedsLabels),
       label_words(options.label_words),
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

OptionGroup distilling_group(TrainOptions& options) {
  return {
      "Distillation and augmentation",
      {text("teacher", &options.distilling.teacher, "DIR",
            "a run or blend whose predictions are learnt beside the labels, and in place of missing ones",
            {.may_change = true, .needs_labels = true}),
       number("teacher-weight", &options.distilling.teacher_weight, "SHARE", kShare,
              "the teacher's share of the loss on rows that have a label [0.5]", kNeedsLabels),
       number("temperature", &options.distilling.temperature, "T", {.lowest = 0.01, .highest = 100},
              "divides both models' logits in the teacher's part of the loss [2]",
              {.needs_labels = true, .default_follows = {"task", "label"}}),
       choice("augment", options.augment, {"reverse-complement", "swap"},
              "train on both strands of DNA, or both orders of two texts, and average them to predict", kNeedsLabels),
       text("swap-classes", &options.swap_classes, "NAME...",
            "pairs of classes that trade places when the texts do, such as A B, or none", kNeedsLabels)}};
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
                   "an adapter is scaled by this over the rank [twice the rank]", {.default_follows = {"lora"}}),
            number("lora-dropout", &options.lora_dropout, "P", kBelowOne,
                   "the dropout probability of the adapters' inputs [0]"),
            text("lora-targets", &options.lora_targets, "NAME...",
                 "the layers that get adapters, such as q_proj [all linear layers of the blocks]"),
            number("lora-b-ratio", &options.lora_b_ratio, "R", kPositive,
                   "the B matrices' learning rate, as a multiple of the A matrices' [1]"),
            quantize(options.quantize)}},
          training_data_group(options),
          reading_group(options.columns.reading),
          tokenizing_group(options.tokenizing, "the model's limit, at most 512", "head; windows for tagging"),
          task_group(options),
          optimisation_group(options.optimisation),
          distilling_group(options),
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
}  // namespace declare

OptionTable option_table(TrainOptions& options) {
  using namespace declare;
  return training_table(
      options, kDeviceHelp,
      required(text("out", &options.out, "DIR", "the folder for the model, the predictions and the log", kMayChange)));
}

OptionTable plan_option_table(TrainOptions& options) {
  using namespace declare;
  OptionTable table = training_table(
      options,
      kDeviceHelp + std::string("; or one that is not attached, such as cuda:t4, cuda:t4x2, cuda:a100 or tpu:v5e-8"),
      text("out", &options.out, "DIR", "taken so that train's flags can be passed unchanged; nothing is written",
           kMayChange));
  table.front().options.push_back(
      flag("pretrain", options.pretraining.enabled, "take pretrain's flags, and plan that"));
  return table;
}

}  // namespace tightfit
