#include "devices/device_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/stopwatch.h"
#include "devices/sample_job.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

constexpr int kSteps = 5;
constexpr double kRate = 1e-3;
constexpr double kF32Tolerance = 1e-4;
// Every trial starts from the same weights, so a difference is one in what the steps changed. On the CPU, bf16 moves a
// logit by 0.015, while steps of half the size move one by 0.56, and no update at all by 1.2.
constexpr double kHalfTolerance = 0.1;
constexpr double kInt16Tolerance = 0.01;
constexpr SampleJob::Size kTinyModel = {.hidden = 48, .heads = 3, .layers = 2};
// The rows' lengths are uneven and their number is prime, so that some device always has padding.
constexpr std::array<int32_t, 13> kTinyRows = {9, 2, 30, 17, 5, 12, 3, 21, 26, 7, 14, 4, 19};

struct Outcome {
  std::vector<float> losses;
  std::vector<float> logits;
};

Outcome train(const SampleJob& job, Backend& backend, const LearnerOptions& options, Observer& observer) {
  Learner learner(backend, job.model(), options);
  Outcome outcome;
  for (int step = 0; step < kSteps; ++step) {
    outcome.losses.push_back(static_cast<float>(learner.step(job.rows(), step, kRate).loss));
    observer.progress({.activity = "checking", .unit = "step", .done = step + 1, .total = kSteps});
  }
  outcome.logits.resize(job.rows().size() * static_cast<size_t>(options.outputs));
  learner.predict(job.rows(), outcome.logits);
  return outcome;
}

double largest_difference(const std::vector<float>& got, const std::vector<float>& expected) {
  double largest = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const double difference = std::abs(got[i] - expected[i]);
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  return largest;
}

// Times a step of a model that is nearly all blocks, for each block. An accelerator gets those of xlm-roberta-large.
BlockTiming time_block(const OpenedDevice& device, Observer& observer) {
  constexpr int kTimedSteps = 5;
  const bool large = device.is_accelerator();
  const SampleJob::Size size = {.hidden = large ? 1024 : 256, .heads = large ? 16 : 4, .layers = 4};
  BlockTiming timing{.precision = std::string(name_of(device.default_precision())),
                     .hidden = size.hidden,
                     .rows = (large ? 16 : 4) * device.count,
                     .length = large ? 192 : 64};
  const SampleJob job(size, std::vector<int32_t>(timing.rows, static_cast<int32_t>(timing.length)));
  Learner learner(*device.backend, job.model(),
                  job.learner_options(device.default_precision(), {.device_memory = device.default_memory()}));
  std::vector<double> seconds;
  for (int step = 0; step <= kTimedSteps; ++step) {
    const Stopwatch stopwatch;
    learner.step(job.rows(), step, 1e-5);
    if (step > 0) seconds.push_back(stopwatch.seconds());
    observer.progress({.activity = "timing", .unit = "step", .done = step, .total = kTimedSteps});
  }
  std::ranges::sort(seconds);
  timing.seconds = seconds[seconds.size() / 2] / static_cast<double>(size.layers);
  // For each token, a block has 12 h^2 multiply-adds with weights and 2 h l in attention. Training triples them.
  const int64_t multiply_adds = 3 * timing.rows * timing.length * size.hidden * (12 * size.hidden + 2 * timing.length);
  timing.flops_per_second = 2 * static_cast<double>(multiply_adds) / timing.seconds;
  return timing;
}

// Returns the message of what `action` throws, or "".
template <class Action>
std::string fault_of(Action action) {
  try {
    action();
  } catch (const Stopped&) {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace

void check_device(const OpenedDevice& device, DeviceReport& report, Observer& observer) {
  const SampleJob job(kTinyModel, kTinyRows);
  const OpenedDevice cpu({}, {.threads = 1}, {.reserves = false});
  const Outcome expected = train(job, *cpu.backend, job.learner_options(DType::f32, {}), observer);

  const auto run_trial = [&](DType precision, Sharding layout) {
    DeviceTrial trial{.precision = std::string(name_of(precision)),
                      .layout = std::string(name_of(layout)),
                      .tolerance = precision == DType::f32   ? kF32Tolerance
                                   : precision == DType::i16 ? kInt16Tolerance
                                                             : kHalfTolerance};
    observer.fact("checking", fmt::format("{}, {}, {}", device.name, trial.precision, trial.layout));
    trial.fault = fault_of([&] {
      const LearnerOptions options = job.learner_options(precision, {device.default_memory(), layout});
      const Outcome got = train(job, *device.backend, options, observer);
      trial.loss_difference = largest_difference(got.losses, expected.losses);
      trial.logit_difference = largest_difference(got.logits, expected.logits);
      trial.passed = trial.loss_difference <= trial.tolerance && trial.logit_difference <= trial.tolerance;
    });
    report.trials.push_back(trial);
  };
  run_trial(DType::f32, Sharding::replicated);
  if (device.count > 1) {
    run_trial(DType::f32, Sharding::optimizer);
    run_trial(DType::f32, Sharding::full);
  }
  run_trial(device.default_precision() == DType::f16 ? DType::f16 : DType::bf16, Sharding::replicated);
  if (!device.platform) run_trial(DType::i16, Sharding::replicated);

  // After a fault, the timing would only repeat it.
  if (std::ranges::all_of(report.trials, [](const DeviceTrial& trial) { return trial.fault.empty(); })) {
    observer.fact("timing", device.name);
    report.problem = fault_of([&] { report.block = time_block(device, observer); });
  }
  report.failed = !report.problem.empty() || !std::ranges::all_of(report.trials, &DeviceTrial::passed);
}

}  // namespace tightfit
