#include "tasks/classifier_options.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "base/wording.h"
#include "data/splits/split.h"
#include "data/tokens/label_scale.h"
#include "graph/model.h"

namespace tightfit {
namespace {

struct NamedLoss {
  std::string_view name;
  LossKind kind;
};

// The first is the default.
std::vector<NamedLoss> losses_for(Task task) {
  using enum LossKind;
  if (task == Task::regression) return {{"mse", squared_error}, {"mae", absolute_error}, {"huber", huber}};
  if (task == Task::multiclass) return {{"cross-entropy", cross_entropy}, {"focal", softmax_focal}};
  return {{"bce", binary_cross_entropy}, {"focal", binary_focal}};
}

NamedLoss chosen_loss(const TrainOptions& options, Task task) {
  if (task == Task::regression && (options.label_smoothing > 0.0 || !options.class_weight.empty())) {
    refuse("{}: is for classes, and this is a regression.\nLeave it out, or pass the --task that you meant.",
           options.class_weight.empty() ? "--label-smoothing" : "--class-weight");
  }
  const std::vector<NamedLoss> losses = losses_for(task);
  const auto found = options.loss.empty() ? losses.begin() : std::ranges::find(losses, options.loss, &NamedLoss::name);
  if (found != losses.end()) return *found;
  std::vector<std::string_view> names(losses.size());
  std::ranges::transform(losses, names.begin(), &NamedLoss::name);
  refuse("--loss: {} does not suit a {} task.\nPass --loss {}, or the --task that you meant.", options.loss,
         name_of(task), fmt::join(names, " or "));
}

}  // namespace

void resolve_pooling(TrainOptions& options, const Architecture& model) {
  if (options.pooling.empty()) options.pooling = name_of(model.classifier().pooling);
  const std::optional<Pooling> pooling = pooling_named(options.pooling);
  if (pooling && model.can_pool(*pooling)) return;
  refuse("--pooling: in this family, the {} token has seen no other.\nPass --pooling last, mean or attention.",
         options.pooling);
}

void resolve_head(TrainOptions& options, const Architecture& model) {
  const std::optional<Head> head = options.head.empty() ? model.classifier().head : head_named(options.head);
  if (!head) {
    refuse("--head: {} is not a head.\nPass stock, linear, or mlp:N for one hidden layer of N units, from 1 to {}.",
           in_quotes(options.head), Head::kMostUnits);
  }
  options.head = name_of(*head);
}

Classifier classifier_of(const TrainOptions& options) {
  const std::optional<Pooling> pooling = pooling_named(options.pooling);
  const std::optional<Head> head = head_named(options.head);
  if (!pooling || !head) fail("training: the pooling and the head have not been resolved.");
  return {*pooling, *head};
}

Standardizing standardizing_of(const TrainOptions& options, Task task, const Architecture& model) {
  if (task != Task::regression || options.no_standardize) return Standardizing::none;
  const Classifier classifier = classifier_of(options);
  const Model built = model.build({.pooling = classifier.pooling, .head = classifier.head});
  const auto is_bias = [](const Parameter& one) { return one.origin == Origin::output && one.shape.size() == 1; };
  return std::ranges::any_of(built.parameters, is_bias) ? Standardizing::shift_and_scale : Standardizing::scale;
}

void require_a_bias_where_needed(const Dataset& train) {
  // In deviations. The layer would have to hold a constant to better than the inverse of this.
  constexpr double kFarthestMean = 10;
  const LabelScheme& labels = train.targets.scheme();
  if (labels.standardizing != Standardizing::scale) return;
  const std::vector<Moments> moments = moments_of(train, all_rows(train.targets.rows()));
  for (size_t output = 0; output < moments.size(); ++output) {
    const auto [mean, deviation] = moments[output];
    if (deviation == 0 || std::abs(mean) <= kFarthestMean * deviation) continue;
    refuse(
        "{}, column {}: the labels lie around {:.6g} and deviate by only {:.3g}, and this model's output layer has no "
        "bias "
        "to hold their mean.\nPass --head linear, which has one, or subtract a constant from the labels.",
        train.request.path.string(), in_quotes(labels.columns[output]), mean, deviation);
  }
}

LossKind loss_of(const TrainOptions& options, Task task) { return chosen_loss(options, task).kind; }

void resolve_loss(TrainOptions& options, Task task) { options.loss = chosen_loss(options, task).name; }

}  // namespace tightfit
