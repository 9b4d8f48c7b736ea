#include "learner/optimizer_step.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.h"

namespace tightfit {
namespace {

// The scale doubles this seldom, so that few steps are repeated just to find that it cannot grow.
constexpr int64_t kStepsBeforeDoubling = 500;
// Beyond these, scaling helps no gradient that f16 can hold.
constexpr double kLeastLossScale = 0x1p-24;
constexpr double kGreatestLossScale = 0x1p24;

void set(Runner& runner, Port port, float value) { runner.write<float>(port, std::array{value}); }

double value_of(Buffer& buffer) {
  std::array<float, 1> value{};
  buffer.read(std::as_writable_bytes(std::span(value)), 0);
  return value[0];
}

std::unique_ptr<Buffer> scalar(Backend& backend) {
  return backend.allocate(Type::fixed(DType::f32, 1, 1), {}, Spread::same);
}

size_t lines_of_rates(const Program& program) {
  return program.slots[program.ports.at(Port::rates).index].type.fixed_height;
}

}  // namespace

OptimizerStep::OptimizerStep(BatchRunner& batches, Backend& backend, EmbeddingTable& words,
                             const LearnerOptions& options)
    : batches_(&batches),
      words_(&words),
      optimizer_(options.optimizer),
      layer_decay_(options.layer_decay),
      lora_b_ratio_(options.lora.b_ratio),
      head_rate_(options.head_rate),
      rates_(lines_of_rates(batches.runner().program())),
      dropout_key_(stream_key(options.seed, "dropout")),
      scales_loss_(options.compute == DType::f16),
      memory_{scales_loss_ ? options.first_loss_scale : 1},
      loss_(scalar(backend)),
      squared_norm_(scalar(backend)) {}

void OptimizerStep::start(const Step& step) {
  if (finished_) fail("training: a step was started while two were unfinished.");
  // This touches only the gradients, so it can be undone if the running step turns out to have overflowed.
  accumulate(step);
  if (running_) {
    const StepResult result = read_result();
    const bool again = overflowed(result);
    if (again) discard_gradients();
    finished_ = complete(result);
    // A scale that has just doubled applies at once, as it would had the steps not overlapped.
    const bool rescaled = !again && memory_.loss_scale != accumulated_scale_;
    if (rescaled) discard_gradients();
    if (again || rescaled) accumulate(step);
  }
  update(step);
}

StepResult OptimizerStep::finish() {
  if (finished_) return *std::exchange(finished_, std::nullopt);
  if (!running_) fail("training: there is no step to finish.");
  return complete(read_result());
}

// There is a learning rate for the embeddings, each layer, what follows the last layer in the backbone, and the head.
double OptimizerStep::rate_of(const Step& step, size_t line) const {
  if (line + 1 == rates_.size()) return head_rate_ ? *head_rate_ * step.schedule_factor : step.rate;
  const size_t stages = rates_.size() / 2;
  if (line >= stages) return lora_b_ratio_ * rate_of(step, line - stages);
  const size_t last_layer = stages - 2;
  return step.rate * std::pow(layer_decay_, static_cast<double>(last_layer - std::min(line, last_layer)));
}

void OptimizerStep::accumulate(const Step& step) {
  set(batches_->runner(), Port::loss, 0);
  accumulated_scale_ = memory_.loss_scale;
  accumulated_loss_ = batches_->accumulate(step.rows, key_of(step), accumulated_scale_);
}

void OptimizerStep::update(const Step& step) {
  Runner& runner = batches_->runner();
  set(runner, Port::squared_norm, 0);
  for (size_t line = 0; line < rates_.size(); ++line)
    rates_[line] =
        adamw_rates(optimizer_, step.number - memory_.skipped_steps, rate_of(step, line), accumulated_scale_);
  runner.write<AdamWRates>(Port::rates, rates_);
  runner.write<Key>(Port::rounding_key, std::array{derive(key_of(step), "update")});
  runner.write<Key>(Port::average_key, std::array{derive(key_of(step), "average")});
  runner.run(Phase::update);
  runner.run(Phase::setup);
  runner.exchange(Port::loss, loss_);
  runner.exchange(Port::squared_norm, squared_norm_);
  running_ = step;
  running_scale_ = accumulated_scale_;
  running_loss_ = accumulated_loss_;
}

// An update whose norm is not finite only zeroes the gradients.
void OptimizerStep::discard_gradients() {
  set(batches_->runner(), Port::squared_norm, std::numeric_limits<float>::infinity());
  batches_->runner().run(Phase::update);
}

StepResult OptimizerStep::read_result() const {
  return {running_loss_ ? *running_loss_ : value_of(*loss_) / running_scale_,
          std::sqrt(value_of(*squared_norm_)) / running_scale_, running_scale_};
}

// No scale mends a loss that is not finite.
bool OptimizerStep::overflowed(const StepResult& result) const {
  return scales_loss_ && std::isfinite(result.loss) && !std::isfinite(result.gradient_norm) &&
         result.loss_scale > kLeastLossScale;
}

// Repeats the running step until it does not overflow, given the result of its first try.
StepResult OptimizerStep::complete(StepResult result) {
  const Step step = *running_;
  const StepCounters before = memory_;
  while (overflowed(result)) {
    memory_.loss_scale = result.loss_scale / 2;
    memory_.steps_at_this_scale = 0;
    accumulate(step);
    update(step);
    result = read_result();
  }
  running_.reset();
  if (result.skipped()) {
    // The scale was not the cause.
    memory_ = before;
    ++memory_.skipped_steps;
    return result;
  }
  const AdamWRates rates = adamw_rates(optimizer_, step.number - memory_.skipped_steps, rate_of(step, 0));
  words_->decay(rates[op::kDecay], rates[op::kAverageShare]);
  if (scales_loss_ && ++memory_.steps_at_this_scale == kStepsBeforeDoubling &&
      memory_.loss_scale < kGreatestLossScale) {
    memory_.loss_scale *= 2;
    memory_.steps_at_this_scale = 0;
  }
  return result;
}

}  // namespace tightfit
