#include "tasks/labelled_steps.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "data/labels/label_scheme.h"
#include "graph/loss_values.h"
#include "learner/target_weights.h"
#include "tasks/best_constant.h"

namespace tightfit {
namespace {

// Returns a row's targets and weight, without its tokens.
Example labels_of(const Dataset& data, uint32_t row, std::span<float> targets) {
  data.targets.write(row, targets);
  return {.targets = targets, .weight = data.weights.empty() ? 1 : data.weights[row]};
}

// Sums the weights of the rows of each class or tag, without a pass over every output of every row.
struct Totals {
  Totals(const Dataset& data, std::span<const uint32_t> rows) : of_output(data.targets.outputs()) {
    const Targets& targets = data.targets;
    for (const uint32_t row : rows) {
      if (!targets.has_a_label(row)) continue;
      const double weight = data.weights.empty() ? 1 : data.weights[row];
      all += weight;
      if (targets.holds_class_numbers()) of_output[targets.largest(row)] += weight;
      for (const uint32_t tag : targets.holds_tags() ? targets.tags_of(row) : std::span<const uint32_t>())
        of_output[tag] += weight;
    }
  }

  std::vector<double> of_output;
  double all = 0;
};

// A classifier's loss is linear in its targets, so one row with their mean stands for all the rows of classes or tags.
void each_row_or_their_mean(const Dataset& data, std::span<const uint32_t> rows,
                            const std::function<void(const Example&)>& visit) {
  std::vector<float> targets(data.targets.outputs());
  if (!data.targets.holds_class_numbers() && !data.targets.holds_tags()) {
    for (const uint32_t row : rows) visit(labels_of(data, row, targets));
    return;
  }
  const Totals totals(data, rows);
  std::ranges::transform(totals.of_output, targets.begin(),
                         [&](double total) { return static_cast<float>(total / totals.all); });
  visit({.targets = targets, .weight = static_cast<float>(totals.all)});
}

std::vector<double> balanced_weights(const Dataset& data, std::span<const uint32_t> rows, bool softmax) {
  if (data.targets.holds_class_numbers()) {
    std::vector<double> classes = Totals(data, rows).of_output;
    balance(classes);
    return classes;
  }
  std::vector<double> classes(data.targets.outputs() * (softmax ? 1 : 2));
  each_row_or_their_mean(data, rows, [&](const Example& row) {
    for (size_t output = 0; output < row.targets.size(); ++output) {
      if (std::isnan(row.targets[output])) continue;
      if (!softmax) classes[2 * output] += double{row.weight} * (1 - row.targets[output]);
      classes[softmax ? output : 2 * output + 1] += double{row.weight} * row.targets[output];
    }
  });
  const size_t rivals = softmax ? classes.size() : 2;
  for (size_t first = 0; first < classes.size(); first += rivals) balance(std::span(classes).subspan(first, rivals));
  return classes;
}

}  // namespace

void balance(std::span<double> classes) {
  const double total = std::accumulate(classes.begin(), classes.end(), 0.0);
  const auto present = static_cast<double>(std::ranges::count_if(classes, [](double sum) { return sum > 0; }));
  for (double& sum : classes) sum = sum > 0 ? total / (present * sum) : 1;
}

LabelledSteps::LabelledSteps(LossKind loss, const LossSettings& settings, const Dataset& data,
                             std::span<const uint32_t> training_rows)
    : data_(&data), loss_(loss), smoothing_(settings.label_smoothing) {
  if (settings.balances_classes) class_weights_ = balanced_weights(data, training_rows, is_softmax(loss_));
  const size_t outputs = data.targets.outputs();
  scratch_.resize(3 * outputs);
  if (const Standardizing standardizing = data.targets.scheme().standardizing; standardizing != Standardizing::none) {
    scales_.reserve(outputs);
    for (const Moments moments : moments_of(data, training_rows)) scales_.push_back(scale_for(moments, standardizing));
  }
  std::vector<float> targets(outputs);
  std::vector<float> weights(outputs);
  prior_logits_ = best_constant(loss_, outputs, [&](const auto& visit) {
    each_row_or_their_mean(data, training_rows, [&](const Example& row) { visit(shaped(row, targets, weights)); });
  });
}

std::span<const Example> LabelledSteps::examples(std::span<const uint32_t> rows, int64_t /*epoch*/) {
  Buffer& buffer = buffers_.at(calls_++ % 2);
  const size_t outputs = prior_logits_.size();
  buffer.targets.resize(rows.size() * outputs);
  buffer.target_weights.resize(rows.size() * outputs);
  buffer.examples.clear();
  for (const Example& row : buffer.given.gather(*data_, rows)) {
    const size_t first = buffer.examples.size() * outputs;
    buffer.examples.push_back(shaped(row, std::span(buffer.targets).subspan(first, outputs),
                                     std::span(buffer.target_weights).subspan(first, outputs)));
  }
  return buffer.examples;
}

// A classifier's loss is a sum of its classes' terms, each times its target, so weighing the classes only moves the
// targets and the weights.
Example LabelledSteps::shaped(Example row, std::span<float> targets, std::span<float> target_weights) const {
  if (!scales_.empty()) {
    for (size_t i = 0; i < targets.size(); ++i) targets[i] = scales_[i].standardized(row.targets[i]);
    row.targets = targets;
    return row;
  }
  if (smoothing_ == 0 && class_weights_.empty()) return row;
  const auto weight_of_class = [&](size_t number) { return class_weights_.empty() ? 1 : class_weights_[number]; };
  const auto smoothed = [&](double target, size_t classes) {
    return target * (1 - smoothing_) + smoothing_ / static_cast<double>(classes);
  };
  if (is_softmax(loss_)) {
    // As in PyTorch, the row counts as its true class does, and each class's smoothed share has that class's weight.
    double weight = 0;
    for (size_t i = 0; i < targets.size(); ++i) weight += weight_of_class(i) * row.targets[i];
    for (size_t i = 0; i < targets.size(); ++i) {
      targets[i] = static_cast<float>(weight_of_class(i) * smoothed(row.targets[i], targets.size()) / weight);
      target_weights[i] = static_cast<float>(weight);
    }
  } else {
    for (size_t i = 0; i < targets.size(); ++i) {
      const double yes = weight_of_class(2 * i + 1) * row.targets[i];
      const double weight = yes + weight_of_class(2 * i) * (1 - row.targets[i]);
      targets[i] = static_cast<float>(smoothed(yes / weight, 2));
      target_weights[i] = static_cast<float>(weight);
    }
  }
  row.targets = targets;
  row.target_weights = target_weights;
  return row;
}

std::optional<double> LabelledSteps::prior_loss(std::span<const Example> step) const {
  const double weight = weight_of(step);
  if (weight == 0) return std::nullopt;
  const auto part = [&](size_t number) {
    return std::span(scratch_).subspan(number * prior_logits_.size(), prior_logits_.size());
  };
  const std::span<float> targets = part(0);
  const std::span<float> weights = part(1);
  double loss = 0;
  for (const Example& row : step) {
    write_targets(row, targets);
    write_weights(row, 1 / weight, weights);
    loss += row_loss(loss_, {prior_logits_, targets, weights}, part(2));
  }
  return loss;
}

void LabelledSteps::restore_scale(std::span<float> logits) const {
  for (size_t i = 0; i < scales_.size(); ++i) logits[i] = scales_[i].restored(logits[i]);
}

void LabelledSteps::standardize(std::span<float> logits) const {
  for (size_t i = 0; i < scales_.size(); ++i) logits[i] = scales_[i].standardized(logits[i]);
}

}  // namespace tightfit
