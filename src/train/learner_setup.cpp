#include "train/learner_setup.h"

#include <algorithm>

#include "train/classifier_options.h"
#include "train/model_record.h"

namespace tightfit {
namespace {

using Names = std::vector<std::string>;

// Columns of soft targets may put the same thing before each class, as the `p_` of a predictions file.
bool are_prefixed(const Names& names, const Names& classes) {
  if (names.empty() || names.size() != classes.size() || !names[0].ends_with(classes[0])) return false;
  const std::string prefix = names[0].substr(0, names[0].size() - classes[0].size());
  return std::ranges::equal(names, classes,
                            [&](const auto& name, const auto& plain) { return name == prefix + plain; });
}

bool logits_mean_the_same(const LabelScheme& a, const LabelScheme& b) {
  if (a.task != b.task || a.outputs() != b.outputs() || a.transform != b.transform) return false;
  if (a.task == Task::multiclass) return are_prefixed(a.classes, b.classes) || are_prefixed(b.classes, a.classes);
  if (a.task != Task::binary) return a.columns.size() == 1 || a.columns == b.columns;
  // A column of names may give way to the probability of its positive class, or the other way around.
  const auto gives_probability_of = [](const LabelScheme& numbers, const LabelScheme& names) {
    return numbers.columns == names.columns && numbers.classes == Names{"0", "1"} && names.classes != Names{"1", "0"};
  };
  return a.classes == b.classes || gives_probability_of(a, b) || gives_probability_of(b, a);
}

// An earlier run's output layer is worse than a new one when its logits stood for something else.
Start start_from(const ModelFolder& model, const LabelScheme& labels) {
  const Start from_stock = labels.transform == LabelTransform::none ? Start::pretrained : Start::relabelled;
  if (!model.config.has("tightfit")) return from_stock;
  const ModelRecord earlier = read_model_record(model.config, std::nullopt);
  if (!earlier.from_run) return from_stock;
  return logits_mean_the_same(earlier.labels, labels) ? Start::pretrained : Start::relabelled;
}

}  // namespace

LearnerOptions learner_options(const TrainOptions& options, const ModelFolder& model, const LabelScheme& labels,
                               const Compute& compute) {
  const Optimisation& optimisation = options.optimisation;
  const Resources& resources = options.resources;
  const Classifier classifier = classifier_of(options);
  LearnerOptions learner{.outputs = static_cast<int64_t>(labels.outputs()),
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
                         .optimizer = {optimisation.betas[0], optimisation.betas[1], optimisation.eps,
                                       optimisation.weight_decay, optimisation.clip, optimisation.optimizer == "lamb"},
                         .layer_decay = optimisation.layer_decay.value_or(1),
                         .head_rate = optimisation.head_lr,
                         .wishes = {compute.device_memory, sharding_named(resources.layout),
                                    resources.device_memory.empty(), compute.host_memory, compute.host_memory_is_all},
                         .spill_folder = options.spill_dir};
  if (options.pretraining.enabled) {
    learner.outputs = op::kWordScores;
    learner.mask_rate = options.pretraining.mask_rate;
    learner.loss = LossKind::given;
  } else if (!options.random_init) {
    learner.start = start_from(model, labels);
  }
  return learner;
}

}  // namespace tightfit
