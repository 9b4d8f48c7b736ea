#include "tightfit/trainer_arguments.h"

#include <algorithm>
#include <array>

#include "tightfit/messages.h"

namespace tightfit {
namespace {

constexpr std::string_view kWholeBatch =
    "It counts all the rows of an optimizer step, and tightfit divides them among the devices and micro-batches.";
constexpr std::string_view kAlwaysLogged =
    "Leave it out. In training, every step is logged in the run's folder, for TensorBoard too.";
constexpr std::string_view kByMemory =
    "The micro-batch size and activation checkpointing are chosen to fit that budget.";

// A name that differs from ours only in its underscores, such as max_steps, is found by its spelling. A few of these
// names are from PEFT, bitsandbytes and scikit-learn.
constexpr auto kTrainerArguments = std::to_array<TrainerArgument>({
    {"from_pretrained", "model"},
    {"model_name", "model"},
    {"model_name_or_path", "model"},
    {"output_dir", "out"},
    {"overwrite_output_dir", "overwrite"},
    {"num_labels", "label", "The number of labels is inferred from that column."},
    {"problem_type", "task", "The task is otherwise inferred from the labels."},
    {"train_dataset", "train"},
    {"train_file", "train"},
    {"eval_dataset", "valid"},
    {"validation_file", "valid"},
    {"max_seq_length", "max-length"},
    {"num_train_epochs", "epochs"},
    {"per_device_train_batch_size", "batch-size", kWholeBatch},
    {"gradient_accumulation_steps", "batch-size", kWholeBatch},
    {"per_device_eval_batch_size", "memory", kByMemory},
    {"gradient_checkpointing", "memory", kByMemory},
    {"auto_find_batch_size", "memory", kByMemory},
    {"learning_rate", "lr"},
    {"lr_scheduler_type", "schedule"},
    {"warmup_ratio", "warmup"},
    {"adam_beta1", "betas", "It takes both numbers."},
    {"adam_beta2", "betas", "It takes both numbers."},
    {"adam_epsilon", "eps"},
    {"max_grad_norm", "clip"},
    {"optim", "optimizer"},
    {"label_smoothing_factor", "label-smoothing"},
    {"compute_loss", "loss", "It names one of the built-in losses."},
    {"bf16", "precision", "Give it the value bf16, or leave it to follow the device."},
    {"fp16", "precision", "Give it the value f16, or leave it to follow the device."},
    {"use_cpu", "device", "Give it the value cpu."},
    {"no_cuda", "device", "Give it the value cpu."},
    {"fsdp", "layout", "By default, the state is sharded when the memory calls for it."},
    {"deepspeed", "layout", "By default, the state is sharded when the memory calls for it."},
    {"eval_strategy", "eval-every", "By default, the model is evaluated after each epoch."},
    {"evaluation_strategy", "eval-every", "By default, the model is evaluated after each epoch."},
    {"eval_steps", "eval-every"},
    {"compute_metrics", "metric", "Every metric that suits the task is computed."},
    {"metric_for_best_model", "metric"},
    {"load_best_model_at_end", "keep", "Give it the value best."},
    {"early_stopping_patience", "patience"},
    {"save_steps", "save-every"},
    {"save_strategy", "no-checkpoint", "By default, a checkpoint is saved about every five minutes."},
    {"save_total_limit", "", "Leave it out, since the last two checkpoints are always kept."},
    {"resume_from_checkpoint", "resume"},
    {"callbacks", "callback", "Training from Python takes one function as its callback."},
    {"disable_tqdm", "quiet"},
    {"logging_steps", "", kAlwaysLogged},
    {"logging_dir", "", kAlwaysLogged},
    {"report_to", "", kAlwaysLogged},
    {"group_by_length", "", "Leave it out, since rows are packed together and not padded."},
    {"data_seed", "seed"},
    {"random_state", "seed"},
    {"lora_r", "lora", "Give it the rank of the adapters."},
    {"peft_config", "lora", "Give it the rank of the adapters."},
    {"target_modules", "lora-targets"},
    {"load_in_4bit", "quantize", "Give it the value nf4."},
    {"apply_chat_template", "chat"},
    {"save_model", "export", "By default, the merged model is saved."},
    {"merge_and_unload", "export", "By default, the merged model is saved."},
});

std::string with_separator(std::string_view name, char separator) {
  std::string changed(name.substr(std::min(name.find_first_not_of('-'), name.size())));
  std::ranges::replace_if(changed, [](char letter) { return letter == '-' || letter == '_'; }, separator);
  return changed;
}

}  // namespace

std::span<const TrainerArgument> trainer_arguments() { return kTrainerArguments; }

std::string advice_on_option(std::string_view typed, std::span<const std::string> known, std::string_view otherwise) {
  const bool are_flags = !known.empty() && known.front().starts_with("--");
  const auto spelled = [&](std::string_view name) {
    return are_flags ? "--" + with_separator(name, '-') : with_separator(name, '_');
  };
  const auto* found = std::ranges::find(kTrainerArguments, with_separator(typed, '_'), &TrainerArgument::name);
  if (found == kTrainerArguments.end()) return suggestion(spelled(typed), known, otherwise);
  const std::string remark(found->remark);
  const std::string ours = spelled(found->option);
  if (std::ranges::count(known, ours) > 0) return "Did you mean " + ours + (remark.empty() ? "?" : "? " + remark);
  // The command has no callback, and the remark says so.
  const bool remark_stands_alone = found->option.empty() || found->option == "callback";
  return remark_stands_alone ? remark : suggestion(spelled(typed), known, otherwise);
}

}  // namespace tightfit
