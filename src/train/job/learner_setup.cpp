#include "train/job/learner_setup.h"

#include "data/labels/task.h"
#include "tasks/classifier_options.h"

namespace tightfit {
LearnerOptions learner_options(const TrainOptions& options, const LabelScheme& labels, const Compute& compute) {
  const Optimisation& optimisation = options.optimisation;
  const Resources& resources = options.resources;
  const Classifier classifier = classifier_of(options);
  LearnerOptions learner{
      .outputs = static_cast<int64_t>(labels.outputs()),
      .pooling = classifier.pooling,
      .head = classifier.head,
      .dropout = {options.dropout, options.head_dropout ? options.head_dropout : options.dropout},
      .loss = loss_of(options, labels.task),
      .compute = compute.precision,
      .state = options.state == "bf16" ? DType::bf16 : DType::f32,
      .frozen_layers = options.freeze,
      .lora = {options.lora.value_or(0), options.lora_alpha.value_or(0)},
      .start = options.random_init ? Start::random : Start::pretrained,
      .seed = static_cast<uint64_t>(optimisation.seed),
      .optimizer = {optimisation.betas[0], optimisation.betas[1], optimisation.eps, optimisation.weight_decay,
                    optimisation.clip, &optimizer_named(optimisation.optimizer)},
      .layer_decay = optimisation.layer_decay.value_or(1),
      .head_rate = optimisation.head_lr,
      .wishes = {compute.device_memory, sharding_named(resources.layout), resources.device_memory.empty(),
                 compute.host_memory, compute.host_memory_is_all},
      .spill_folder = options.spill_dir};
  if (options.pretraining.enabled) {
    learner.outputs = op::kWordScores;
    learner.mask_rate = options.pretraining.mask_rate;
    learner.loss = LossKind::given;
  } else {
    learner.exports_two_logits = labels.task == Task::binary;
  }
  return learner;
}

}  // namespace tightfit
