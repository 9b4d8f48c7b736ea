#include "train/settings/defaults.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "data/files/python_files.h"
#include "data/labels/label_scheme.h"
#include "data/labels/label_transform.h"
#include "data/tokens/text_encoder.h"
#include "graph/lora.h"
#include "model_files/lora_targets.h"
#include "models/architecture.h"
#include "models/classifier.h"
#include "outputs/submission.h"
#include "runtime/backend.h"
#include "runtime/state_layout.h"
#include "tasks/masked_lm_task.h"
#include "tasks/model_record.h"
#include "train/settings/augmentation.h"
#include "train/settings/first_stage.h"

namespace tightfit {
namespace {

bool cross_validates(const TrainOptions& options) {
  return options.folding.folds || !options.folding.fold_column.empty();
}

bool has_one_split(const TrainOptions& options) {
  return !cross_validates(options) && (!options.valid.empty() || options.valid_fraction > 0.0);
}

bool exports(const TrainOptions& options, std::string_view part) {
  return std::ranges::count(options.exports, part) > 0;
}

void check_text_columns(const TrainOptions& options, std::string_view table_flag, const std::string& table,
                        const std::vector<std::string>& text) {
  if (text.empty()) return;
  if (table.empty()) refuse("{0}-text: there is no {0} table.\nPass {0} FILE, or leave {0}-text out.", table_flag);
  if (is_npy_file(table)) refuse("{}-text: {} is an array, and has no columns.\nLeave it out.", table_flag, table);
  if (!options.columns.text_template.empty() && text.size() > 1) {
    refuse("{}-text: names a pair, and --template makes one text.\nName one column.", table_flag);
  }
  if (!options.columns.text.empty() && text.size() != options.columns.text.size()) {
    refuse("{}-text: names {} of the columns, and --text names {}.\nName as many in both.", table_flag, text.size(),
           options.columns.text.size());
  }
}

void check_arrays(std::string_view table_flag, const std::string& table, const Arrays& arrays) {
  if (!table.empty() || (arrays.labels.empty() && arrays.mask.empty())) return;
  refuse("{0}-{1}: there is no {0} file of token ids.\nPass {0} FILE, or leave {0}-{1} out.", table_flag,
         arrays.labels.empty() ? "mask" : "labels");
}

void check_task_flags(const TrainOptions& options) {
  const std::optional<TaskKind> task = task_named(options.task);
  const bool has_choices = !options.columns.choices.empty();
  if (has_choices && task.value_or(TaskKind::choice) != TaskKind::choice)
    refuse("--choices: makes a multiple-choice task, and --task is {}.\nPass one of them.", options.task);
  if (task == TaskKind::choice && !has_choices)
    refuse("--choices is missing.\nPass --choices COL...: the column of each choice.");
  if (task == TaskKind::ranking && options.folding.group.empty())
    refuse("--group is missing.\nPass --group COL: the column that the candidates of one query share.");
  if (task == TaskKind::ranking && options.tokenizing.truncate == "windows")
    refuse("--truncate windows: does not go with --task ranking.\nPass --truncate head, tail or both.");
  if (has_choices && !options.label_transform.empty())
    refuse("--label-transform: is for a regression, and --choices makes another task.\nLeave it out.");
}

void check_agreement(const TrainOptions& options) {
  check_task_flags(options);
  check_augmentation_flags(options);
  if (!options.valid.empty() && options.valid_fraction > 0.0) {
    refuse("--valid and --valid-fraction both choose the validation rows.\nPass one of them.");
  }
  if (options.optimisation.warmup && options.optimisation.warmup_steps) {
    refuse("--warmup and --warmup-steps both set the warm-up.\nPass one of them.");
  }
  if (transform_named(options.label_transform) != LabelTransform::none && !options.task.empty() &&
      !takes_amounts(options.task)) {
    refuse("--label-transform: is for a regression, and --task is {}.\nLeave it out, or pass --task regression.",
           options.task);
  }
  check_text_columns(options, "--valid", options.valid, options.valid_text);
  check_text_columns(options, "--test", options.test, options.test_text);
  check_arrays("--valid", options.valid, options.valid_arrays);
  check_arrays("--test", options.test, options.test_arrays);
  if (options.checkpointing.no_checkpoint && options.checkpointing.save_every)
    refuse("--no-checkpoint and --save-every contradict each other.\nPass one of them.");
}

void check_pretraining(const TrainOptions& options, const ModelFolder& folder) {
  folder.architecture->require_masked_lm();
  if (folder.adapter)
    refuse("--model: {} is an adapter.\nPre-train a whole model, such as its merged one.",
           folder.adapter->path.string());
  if (folder.is_quantised() && !options.random_init)
    refuse(
        "--model: {} has its weights in 4 bits, and those cannot be trained.\nUse the model that they were made from.",
        folder.path.string());
  if (!options.pretraining.train_tokenizer) return;
  if (!options.random_init) {
    refuse(
        "--train-tokenizer: the model's weights belong to its own tokenizer.\nPass --random-init too, or leave it "
        "out.");
  }
  if (!options.tokenizing.tokenizer.empty())
    refuse("--tokenizer and --train-tokenizer both choose the tokenizer.\nPass one of them.");
  if (options.tokenizing.kmer > 0)
    refuse("--kmer: is for a vocabulary of k-mers, and --train-tokenizer learns another kind.\nPass one of them.");
}

void resolve_pooling(TrainOptions& options, const Architecture& model) {
  if (options.pooling.empty()) options.pooling = name_of(model.classifier().pooling);
  const std::optional<Pooling> pooling = pooling_named(options.pooling);
  if (pooling && model.can_pool(*pooling)) return;
  refuse(
      "--pooling: in a decoder, the {} token cannot attend to the rest of the text.\nPass --pooling last, mean or "
      "attention.",
      options.pooling);
}

void resolve_head(TrainOptions& options, const Architecture& model) {
  const std::optional<Head> head = options.head.empty() ? model.classifier().head : head_named(options.head);
  if (!head) {
    refuse(
        "--head: {} is not a head.\nPass stock for Transformers' head, linear, or mlp:N for one hidden layer of N "
        "units, from 1 to {}.",
        in_quotes(options.head), Head::kMostUnits);
  }
  options.head = name_of(*head);
}

void check_label_words(const TrainOptions& options) {
  const auto refuse_if = [&](bool given, std::string_view flag) {
    if (!given || options.label_words.empty()) return;
    refuse(
        "{}: does not go with --label-words, which reads the answer as the language model gives it.\nLeave one of the "
        "two out.",
        flag);
  };
  refuse_if(options.random_init, "--random-init");
  refuse_if(options.pooling != "last", "--pooling");
  refuse_if(options.head != "stock", "--head");
  refuse_if(!options.optimisation.head_start.empty(), "--head-start");
}

// Takes over the choices of the run that is resumed, or else of the run that --model names.
void follow_earlier_runs(TrainOptions& options, const RunRules& rules, const ModelFolder& model) {
  follow_rules(options, rules);
  const bool declines_transform = options.label_transform == "none";
  if (declines_transform) options.label_transform.clear();
  if (!rules.are_first()) inherit_from_first_stage(options, model);
  // "none" is recorded only where it has an effect.
  if (declines_transform && !options.label_transform.empty()) options.label_transform = "none";
}

void resolve_splitting(TrainOptions& options) {
  if (options.folding.fold && !cross_validates(options))
    refuse("--fold: the run has no folds.\nPass --folds K or --fold-column COL too.");
  if (cross_validates(options) && options.valid_fraction > 0.0)
    refuse("--valid-fraction: each fold has its own held-out rows.\nLeave it out.");
  if (!options.valid_fraction) options.valid_fraction = options.valid.empty() && !cross_validates(options) ? 0.1 : 0;

  const Choosing& choosing = options.choosing;
  const auto needs_validation = [&](bool given, std::string_view flag) {
    if (!given || has_one_split(options) || cross_validates(options)) return;
    refuse("{}: needs validation rows, and this run has none.\nPass --valid FILE or --valid-fraction, or leave it out.",
           flag);
  };
  needs_validation(choosing.keep == "best", "--keep best");
  needs_validation(choosing.patience.has_value(), "--patience");
}

void resolve_lora(TrainOptions& options, const ModelFolder& folder) {
  if (const Lora own = folder.lora()) {
    if (options.lora.value_or(own.rank) != own.rank || options.lora_alpha.value_or(own.alpha) != own.alpha) {
      refuse(
          "--lora: training goes on with this adapter, which has rank {} and alpha {}.\nLeave --lora and --lora-alpha "
          "out, or start from a merged model.",
          own.rank, own.alpha);
    }
    options.lora = own.rank;
    options.lora_alpha = own.alpha;
  }
  if (options.lora_alpha && !options.lora)
    refuse("--lora-alpha: there are no adapters to scale.\nPass --lora RANK too.");
  const auto needs_lora = [&](bool given, std::string_view flag) {
    if (given && !options.lora) refuse("{}: there are no adapters to train.\nPass --lora RANK too.", flag);
  };
  needs_lora(options.lora_dropout.has_value(), "--lora-dropout");
  needs_lora(!options.lora_targets.empty(), "--lora-targets");
  needs_lora(options.lora_b_ratio.has_value(), "--lora-b-ratio");
  // This is how PEFT spells our default.
  if (std::ranges::count(options.lora_targets, "all-linear") > 0) options.lora_targets.clear();
  if (options.lora && !options.lora_alpha) options.lora_alpha = 2 * *options.lora;
}

// An adapter that was trained beside 4-bit weights keeps them.
void resolve_four_bits(TrainOptions& options, const ModelFolder& folder) {
  if (folder.quantizes) options.quantize = "nf4";
  const int64_t layers = folder.architecture->layers();
  if (options.lora || options.freeze == layers ||
      (options.quantize.empty() && (!folder.is_quantised() || options.random_init)))
    return;
  const std::string remedy =
      fmt::format("Pass --lora 16 to train adapters beside them, or --freeze {} to train only the head.", layers);
  if (!options.quantize.empty()) refuse("--quantize: weights in 4 bits cannot be trained.\n{}", remedy);
  refuse("--model: {} has its weights in 4 bits, and those cannot be trained.\n{}", folder.path.string(), remedy);
}

void resolve_exports(TrainOptions& options) {
  const bool has_adapter = options.lora && !options.random_init && !options.pretraining.enabled;
  if (options.exports.empty())
    options.exports = has_adapter ? std::vector<std::string>{"model", "adapter"} : std::vector<std::string>{"model"};
  if (exports(options, "none") && options.exports.size() > 1)
    refuse("--export none cannot go with another part.\nPass one or the other.");
  if (exports(options, "adapter") && !has_adapter) {
    refuse("--export adapter: {}.",
           options.lora ? "with --random-init, there is no base model to load it onto.\nExport the model"
                        : "this run trains no adapter.\nPass --lora RANK, or export the model");
  }
}

}  // namespace

TrainOptions with_defaults(TrainOptions options, const RunRules& rules, const ModelFolder& folder,
                           const Compute& compute) {
  const Architecture& model = *folder.architecture;
  follow_earlier_runs(options, rules, folder);
  check_agreement(options);

  if (options.pretraining.enabled) {
    check_pretraining(options, folder);
    options.choosing.metric = masked_lm_metric(options.choosing.metric);
  }
  resolve_splitting(options);
  resolve_lora(options, folder);
  resolve_four_bits(options, folder);
  require_lora_targets(options.lora_targets, model);
  resolve_exports(options);
  resolve_pooling(options, model);
  resolve_head(options, model);
  // An encoder is refused with its words, whatever its pooling.
  if (model.token_pooling() == Pooling::last) check_label_words(options);
  if (options.freeze > model.layers()) {
    refuse("--freeze: {} is more than the model's {} layers.\nPass --freeze {} to train only the head.",
           *options.freeze, model.layers(), model.layers());
  }
  if (!options.spill_dir.empty() && compute.backend->traits().compiles) {
    refuse(
        "--spill-dir: is for the CPU, and this job is on {}, where the weights and optimizer state are sharded "
        "instead.\nLeave it out, or pass "
        "--device cpu.",
        compute.device);
  }
  const Traits traits = compute.backend->traits();
  if (!options.spill_dir.empty() && traits.devices > 1 &&
      sharding_named(options.resources.layout) > Sharding::replicated)
    refuse(
        "--spill-dir: weights and optimizer state cannot be both on disk and sharded.\nLeave it out, or leave --layout "
        "out.");

  Tokenizing& tokenizing = options.tokenizing;
  if (!tokenizing.max_length) tokenizing.max_length = std::min(model.length_limit(), kLongestDefaultLength);
  if (tokenizing.truncate.empty()) tokenizing.truncate = "head";
  if (!options.random_init && reads_capitals(folder.config)) tokenizing.uppercase = true;
  if (!options.random_init && !tokenizing.kmer && kmer_of(folder.config) > 0) tokenizing.kmer = kmer_of(folder.config);

  // What the cpu back end ignored is not recorded, since beside --device cpu it would be refused.
  if (!traits.compiles) {
    options.resources.device_memory.clear();
    options.resources.dump_stablehlo.clear();
    if (traits.devices == 1) options.resources.layout = "auto";
  }
  options.resources.device = compute.device;
  options.resources.precision = name_of(compute.precision);
  options.resources.threads = compute.threads;
  return options;
}

std::string fill_in_hyperparameters(TrainOptions& options, const Hyperparameters& advised) {
  Optimisation& optimisation = options.optimisation;
  const Hyperparameters chosen = optimisation.lr ? Hyperparameters{} : advised;
  std::vector<std::string> flags;
  const auto fill_number = [&](std::string_view flag, std::optional<double>& field, std::optional<double> value) {
    if (field || !value) return;
    field = value;
    flags.push_back(fmt::format("{} {}", flag, *value));
  };
  const auto fill_word = [&](std::string_view flag, std::string& field, const std::string& value) {
    if (!field.empty()) return;
    field = value;
    flags.push_back(fmt::format("{} {}", flag, value));
  };
  fill_number("--lr", optimisation.lr, chosen.lr);
  fill_number("--head-lr", optimisation.head_lr, chosen.head_lr);
  // --max-steps leaves the epochs without effect, but a run's record has a number for them.
  if (optimisation.max_steps && !optimisation.epochs) optimisation.epochs = Hyperparameters{}.epochs;
  fill_number("--epochs", optimisation.epochs, chosen.epochs);
  if (!optimisation.warmup_steps) fill_number("--warmup", optimisation.warmup, chosen.warmup);
  if (!options.pretraining.enabled && options.label_words.empty())
    fill_word("--head-start", optimisation.head_start, chosen.head_start);
  fill_number("--dropout", options.dropout, chosen.dropout);
  fill_word("--keep", options.choosing.keep, has_one_split(options) ? chosen.keep : "last");
  return fmt::to_string(fmt::join(flags, " "));
}

void check_submission_flags(const TrainOptions& options) {
  check_submit(options.submit, options.sample_submission);
  if (!options.sample_submission.empty() && options.test.empty())
    refuse("--sample-submission: there is no table to predict.\nPass --test FILE too.");
}

}  // namespace tightfit
