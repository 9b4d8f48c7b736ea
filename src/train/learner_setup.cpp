#include "train/learner_setup.h"

#include "train/model_record.h"

namespace tightfit {
namespace {

LossKind loss_of(Task task) {
  if (task == Task::regression) return LossKind::squared_error;
  return task == Task::multiclass ? LossKind::cross_entropy : LossKind::binary_cross_entropy;
}

// An earlier run's output layer is worse than a new one when its logits stood for something else.
Start start_from(const ModelFolder& model, const LabelScheme& labels) {
  if (!model.config.has("tightfit")) return Start::pretrained;
  const ModelRecord earlier = read_model_record(model.config, std::nullopt);
  const bool alike = earlier.labels.task == labels.task && earlier.labels.classes == labels.classes &&
                     (labels.columns.size() == 1 || earlier.labels.columns == labels.columns);
  return alike || !earlier.from_run ? Start::pretrained : Start::relabelled;
}

}  // namespace

LearnerOptions learner_options(const TrainOptions& options, const ModelFolder& model, const LabelScheme& labels,
                               const Compute& compute) {
  const Optimisation& optimisation = options.optimisation;
  const Resources& resources = options.resources;
  return {.outputs = static_cast<int64_t>(labels.outputs()),
          .pooling = options.pooling == "mean" ? Pooling::mean : model.architecture->token_pooling(),
          .loss = loss_of(labels.task),
          .compute = compute.precision,
          .state = options.state == "bf16" ? DType::bf16 : DType::f32,
          .frozen_layers = options.freeze,
          .lora = {options.lora.value_or(0), options.lora_alpha.value_or(0)},
          .start = options.random_init ? Start::random : start_from(model, labels),
          .seed = static_cast<uint64_t>(optimisation.seed),
          .optimizer = {optimisation.betas[0], optimisation.betas[1], optimisation.eps, optimisation.weight_decay,
                        optimisation.clip},
          .wishes = {compute.device_memory, sharding_named(resources.layout), resources.device_memory.empty(),
                     compute.host_memory, compute.host_memory_is_all},
          .spill_folder = options.spill_dir};
}

}  // namespace tightfit
