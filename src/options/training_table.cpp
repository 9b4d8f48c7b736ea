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
  return {
      .name = "export",
      .field = &field,
      .placeholder = "model|adapter|none",
      .help =
          "what to save: the whole model, the LoRA adapter, or nothing [the model, and the adapter too with --lora]",
      .choices = {"model", "adapter", "none"},
      .rules = {.may_change = true, .default_follows = {"lora"}}};
}

OptionGroup training_resources_group(TrainOptions& training, const std::string& device_help) {
  Resources& options = training.resources;
  OptionGroup group = resources_group(options, device_help);
  group.options.insert(
      group.options.begin() + 2,
      {choice("state", training.state, {"f32", "bf16"},
              "the data type of the weights, the gradients and the optimizer's moments; bf16 halves their memory"),
       text("spill-dir", &training.spill_dir, "DIR",
            "keep the weights, the gradients and the optimizer's moments in a file in this folder, to save memory",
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
           number("max-steps", &options.max_steps, "N", kCount,
                  "train for this many steps in place of --epochs; the learning rate schedule spans them"),
           number("batch-size", &options.batch_size, "N", kCount,
                  "the number of rows in each optimizer step; it counts windows for tagging, and groups for ranking"),
           number("lr", &options.lr, "RATE", {},
                  "the peak learning rate; if you give it, tightfit stops choosing the other hyperparameters and uses "
                  "fixed defaults [chosen from the model's size]",
                  hyperparameter()),
           number("head-lr", &options.head_lr, "RATE", {},
                  "the peak learning rate of the head [higher for a new head; the same as --lr if you give that]",
                  hyperparameter()),
           choice("head-start", options.head_start, {"random", "prior", "constant"},
                  "how a new output layer is initialised; prior sets its bias to predict the class frequencies or the "
                  "labels' mean, and constant also sets its weights to zero [chosen for the task; random with --lr]",
                  hyperparameter(kNeedsLabels)),
           number("layer-decay", &options.layer_decay, "X", {.highest = 1, .without_lowest = true},
                  "multiply the learning rate by this for each layer, from the last layer down [1]"),
           choice("optimizer", options.optimizer, {"adamw", "lamb"},
                  "the optimizer; LAMB scales each tensor's update by the tensor's norm"),
           number("weight-decay", &options.weight_decay, "X", {},
                  "the weight decay, which does not apply to biases or normalisation layers"),
           number("betas", &options.betas, "B1 B2", kBelowOne,
                  "the decay rates of the optimizer's first and second moments"),
           number("eps", &options.eps, "X", kPositive, "the optimizer's epsilon"),
           number("warmup", &options.warmup, "SHARE", kShare,
                  "the share of the steps over which the learning rate rises to its peak [0.1; 0.2 for a deep encoder, "
                  "unless --lr is given]",
                  hyperparameter({.replaces = {"warmup-steps"}})),
           number("warmup-steps", &options.warmup_steps, "N", {},
                  "the length of the warm-up in steps, in place of --warmup", {.replaces = {"warmup"}}),
           choice("schedule", options.schedule, {"linear", "cosine", "constant"},
                  "how the learning rate changes after the warm-up"),
           number("clip", &options.clip, "NORM", {}, "clip the gradients to this global norm; 0 turns clipping off"),
           number("ema", &options.ema, "DECAY", {.highest = 1, .without_lowest = true, .without_highest = true},
                  "evaluate and save a moving average of the weights, with a decay such as 0.99"),
           number("seed", &options.seed, "N", {},
                  "the random seed for the validation split, the rows' order, new weights and dropout"),
           number("split-seed", &options.split_seed, "N", {},
                  "a separate seed for the split and a new head's initial weights, so that runs with different --seed "
                  "can be blended or merged [the same as --seed]"),
           flag("no-shuffle", options.no_shuffle, "train on the rows in the table's order")}};
}

OptionGroup task_group(TrainOptions& options) {
  return {
      "Task",
      {task(options.task, "the kind of task to train for [inferred from the labels]"),
       text("positive", &options.positive, "NAME",
            "the positive class of a binary task [inferred from a name such as yes, or from the column's name]",
            kNeedsLabels),
       label_words(options.label_words),
       choice("label-transform", options.label_transform, {"log1p", "log10p", "none"},
              "train a regression on log(1 + label); predictions are converted back to the labels' unit", kNeedsLabels),
       flag("no-standardize", options.no_standardize,
            "do not standardise a regression's labels before computing the loss", kNeedsLabels),
       choice("loss", options.loss, {"bce", "cross-entropy", "focal", "mse", "mae", "huber"},
              "the loss function [chosen for the task]", kNeedsLabels),
       choice("class-weight", options.class_weight, {"balanced"}, "give each class the same weight in the loss",
              kNeedsLabels),
       number("label-smoothing", &options.label_smoothing, "X", kBelowOne,
              "mix this share of the uniform distribution into each target [0]", kNeedsLabels)}};
}

OptionGroup distilling_group(TrainOptions& options) {
  return {
      "Distillation and augmentation",
      {text("teacher", &options.distilling.teacher, "DIR",
            "distil this run or blend: learn from its predictions as well as from the labels, and on rows that have no "
            "label",
            {.may_change = true, .needs_labels = true}),
       number("teacher-weight", &options.distilling.teacher_weight, "SHARE", kShare,
              "the teacher's share of the loss on rows that have a label [0.5]", kNeedsLabels),
       number("temperature", &options.distilling.temperature, "T", {.lowest = 0.01, .highest = 100},
              "the distillation temperature, which divides both models' logits [1]",
              {.needs_labels = true, .default_follows = {"task", "label"}}),
       choice("augment", options.augment, {"reverse-complement", "swap"},
              "train on both strands of DNA, or both orders of two texts, and average them to predict", kNeedsLabels),
       text("swap-classes", &options.swap_classes, "NAME...",
            "with --augment swap, the pairs of classes that trade places when the texts do, such as A B, or none",
            kNeedsLabels)}};
}

OptionGroup folding_group(Folding& options) {
  return {"Folds",
          {number("folds", &options.folds, "K", {.lowest = 2, .highest = 1e6}, "cross-validate over K stratified folds",
                  {.needs_labels = true, .replaces = {"valid-fraction", "fold-column"}}),
           number("fold", &options.fold, "I", {.highest = 1e6},
                  "train only this fold, counted from 0, and add it to those in --out",
                  {.may_change = true, .needs_labels = true, .is_recorded = false}),
           text("fold-column", &options.fold_column, "COL",
                "the column that gives each row's fold; rows with -1 are never held out",
                {.needs_labels = true, .replaces = {"valid-fraction", "folds"}}),
           text("group", &options.group, "COL",
                "keep rows with the same value in this column on one side of every split; for ranking, the column that "
                "identifies the query",
                kNeedsLabels)}};
}

OptionGroup choosing_group(Choosing& options) {
  return {"Choosing the model",
          {text("metric", &options.metric, "NAME",
                "the metric that the run is judged by, and that --keep and --patience use [auc; accuracy for "
                "multiclass and choices; mse for regression; f1 "
                "for tokens; ndcg for ranking]",
                {.default_follows = {"label-transform"}}),
           number("eval-every", &options.eval_every, "STEPS", kCount,
                  "evaluate every so many steps, and after the last one [at the end of each epoch]"),
           choice("keep", options.keep, {"best", "last"},
                  "whether to keep the weights with the best validation score, or the last ones [best; last with "
                  "folds, or with few validation rows and no --lr]",
                  hyperparameter()),
           number("patience", &options.patience, "N", kCount,
                  "stop early after this many evaluations in a row without improvement")}};
}

OptionGroup checkpointing_group(Checkpointing& options) {
  return {"Checkpoints",
          {number("save-every", &options.save_every, "STEPS", kCount,
                  "save a checkpoint every so many steps [about every five minutes]",
                  {.may_change = true, .replaces = {"no-checkpoint"}}),
           text("checkpoint-dir", &options.checkpoint_dir, "DIR",
                "the folder for checkpoints, and for the best weights so far [checkpoint/ in --out]", kMayChange),
           flag("no-checkpoint", options.no_checkpoint, "save no checkpoints",
                {.may_change = true, .replaces = {"save-every"}}),
           flag("resume", options.resume, "continue the run in --out, or start it if there is none",
                {.may_change = true, .is_recorded = false, .replaces = {"overwrite"}}),
           text("resume-from", &options.resume_from, "DIR",
                "continue the run in this folder, leaving it unchanged and writing to --out",
                {.may_change = true, .is_recorded = false}),
           text("max-time", &options.max_time, "TIME",
                "stop in time to save a checkpoint, the model and its predictions within this limit, such as 8h30m",
                kMayChange)}};
}

OptionGroup training_data_group(TrainOptions& options) {
  return {
      "Data",
      {required(text("train", &options.train, "FILE...",
                     "the training table (CSV, TSV, JSON, Parquet, Arrow or .xlsx), or a .npy file of token ids; "
                     "several tables are joined",
                     kMayChange)),
       text("valid", &options.valid, "FILE",
            "a labelled table to score after each epoch, in place of a share of --train",
            {.may_change = true, .replaces = {"valid-fraction"}}),
       text("test", &options.test, "FILE", "a table, FASTA or .txt file to predict at the end",
            {.may_change = true, .needs_labels = true}),
       text_columns("text", options.columns.text,
                    "the column of texts, or two columns for pairs of texts; a column may hold lists of token ids",
                    {.replaces = {"template"}}),
       text_template(options.columns),
       text("label", &options.columns.label, "COL...",
            "the column to predict, or several; one column may hold lists of labels, tags or spans", kNeedsLabels),
       text("choices", &options.columns.choices, "COL...",
            "for multiple choice, the column of each choice; --label has the answer", kNeedsLabels),
       text("label-names", &options.columns.label_names, "NAME...",
            "names for the items of a label column of lists, or for tags that are numbers [COL_0, COL_1, ...]",
            kNeedsLabels),
       missing_label(options.columns),
       text_columns("valid-text", options.valid_text, "the text columns of --valid [the same as --text]"),
       text_columns("test-text", options.test_text, "the text columns of --test [the same as --text]", kNeedsLabels),
       id(options.columns),
       text("weight", &options.weight, "COL", "the column of each training row's weight in the loss", kNeedsLabels),
       keep_columns(options.columns),
       by(options.columns),
       number(
           "valid-fraction", &options.valid_fraction, "SHARE", kBelowOne,
           "hold out this share of each class for validation; 0 trains on everything [0.1 without --valid or folds]"),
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
  return {
      {"Model",
       {required(text("model", &options.model, "NAME",
                      "the model or LoRA adapter to start from, as a Hub name or a folder", kMayChange)),
        revision(options.revision), base_model(options.base_model),
        choice(
            "pooling", options.pooling, {"first", "mean", "last", "attention"},
            "how the tokens' hidden states are pooled into one vector [as in Transformers' classifier for this model]",
            {.needs_labels = true, .default_follows = {"model"}}),
        text("head", &options.head, "stock|linear|mlp:N",
             "the layers after the pooling: stock is Transformers' head for this model, and mlp:N has one hidden layer "
             "of N units [stock, or the head that the model was trained with]",
             kNeedsLabels),
        number("dropout", &options.dropout, "P", kBelowOne,
               "the dropout probability throughout the model [from the model's config; 0 for a regression, unless --lr "
               "is given]",
               hyperparameter()),
        number("head-dropout", &options.head_dropout, "P", kBelowOne,
               "the dropout probability in the head [the same as --dropout]", kNeedsLabels),
        text("add-tokens", &options.add_tokens, "TOKEN...",
             "new tokens for the tokenizer and the embeddings, such as a field marker, or \\n for a newline",
             kNeedsLabels),
        flag("random-init", options.random_init,
             "read only the config and the tokenizer, and start from random weights"),
        number("freeze", &options.freeze, "N", {}, "train neither the embeddings nor the first N layers"),
        number("lora", &options.lora, "RANK", {.lowest = 1, .highest = 4096},
               "train LoRA adapters of this rank and the head, and freeze the rest of the model"),
        number("lora-alpha", &options.lora_alpha, "X", kPositive,
               "LoRA's alpha; each adapter's output is scaled by alpha / rank [twice the rank]",
               {.default_follows = {"lora"}}),
        number("lora-dropout", &options.lora_dropout, "P", kBelowOne,
               "the dropout probability of the adapters' inputs [0]"),
        text("lora-targets", &options.lora_targets, "NAME...",
             "the layers that get adapters, such as q_proj [all linear layers of the blocks]"),
        number("lora-b-ratio", &options.lora_b_ratio, "R", kPositive,
               "the learning rate of LoRA's B matrices, as a multiple of that of its A matrices [1]"),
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
               "the data type of the saved model [f32; above 1B parameters, that of the starting model, unless "
               "rounding to it would undo the training]",
               kMayChange),
        sample_submission(options.sample_submission, "the predictions for --test to submission.csv,"),
        submit(options.submit), escape_formulas(options.escape_formulas),
        flag("profile", options.profile,
             "show where the training time goes, by layer and by operation, and write a trace",
             {.may_change = true, .is_recorded = false}),
        flag("overwrite", options.overwrite, "replace the run that is already in --out, once the new one has finished",
             {.may_change = true, .is_recorded = false, .replaces = {"resume"}}),
        quiet(options.quiet)}}};
}

OptionTable training_table(TrainOptions& options, const std::string& device_help, Option out) {
  OptionTable table = classifier_table(options, device_help, std::move(out));
  if (!options.pretraining.enabled) {
    return with_common(std::move(table), {"model", "train", "valid", "test", "text", "label", "out", "epochs",
                                          "batch-size", "lr", "max-length", "folds", "lora", "memory"});
  }
  adapt_to_pretraining(table, options.pretraining);
  return with_common(std::move(table), {"model", "random-init", "train", "valid", "text", "out", "epochs", "batch-size",
                                        "lr", "max-length", "train-tokenizer", "memory"});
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
      text("out", &options.out, "DIR", "accepted so that train's flags can be passed unchanged; nothing is written",
           kMayChange));
  table.front().options.push_back(
      flag("pretrain", options.pretraining.enabled, "plan a pretrain run, and take that command's flags"));
  return with_common(std::move(table), {"model", "pretrain", "train", "text", "label", "epochs", "batch-size",
                                        "max-length", "lora", "device", "memory", "device-memory"});
}

}  // namespace tightfit
