#include "train/baseline/linear_baseline.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "graph/loss_values.h"
#include "learner/target_weights.h"

namespace tightfit {
namespace {

constexpr size_t kMostWeights = size_t{1} << 20U;
constexpr size_t kMostBuckets = size_t{1} << 18U;
constexpr size_t kFewestBuckets = 16;

constexpr int kMostPasses = 12;
constexpr int kPatience = 4;
constexpr int kGrowingPasses = 8;
constexpr double kStepGrowth = 1.8;

// A token of the sample costs the time of so many of the model's operations, and a hundredth more for each output.
constexpr double kFlopsOfToken = 3e5;
constexpr double kShareOfTime = 0.03;
// These bound that work, in tokens of a task with one output. The upper bound is what counts on an accelerator.
constexpr double kFewestTokens = 4e4;
constexpr double kMostTokens = 5e5;

size_t buckets_for(const Dataset& train) {
  const auto ngrams = static_cast<size_t>(4 * train.tokens.tokens());
  return std::max(kFewestBuckets, std::min({ngrams, kMostBuckets, kMostWeights / train.targets.outputs()}));
}

// Returns the job's rows in a random order, as far as its time allows.
std::vector<uint32_t> sample_of(const BaselineJob& job) {
  double tokens = std::clamp(kShareOfTime * job.model_flops / kFlopsOfToken, kFewestTokens, kMostTokens) /
                  (1 + static_cast<double>(job.train.targets.outputs()) / 100);
  std::vector<uint32_t> rows(job.rows.begin(), job.rows.end());
  shuffle(stream_key(job.seed, "baseline's sample"), rows);
  size_t count = 0;
  while (count < rows.size() && tokens > 0) tokens -= static_cast<double>(job.train.tokens.length(rows[count++]));
  rows.resize(count);
  return rows;
}

// A step of 0.5 would fit a row's squared error exactly. The losses of classes are far flatter.
double largest_step(LossKind loss) {
  return loss == LossKind::squared_error || loss == LossKind::absolute_error || loss == LossKind::huber ? 0.2 : 6;
}

void add_multiple(float factor, std::span<const float> values, std::span<float> sums) {
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += factor * values[i];
}

}  // namespace

LinearBaseline::LinearBaseline(const BaselineJob& job)
    : job_(job),
      prior_(job.prior),
      features_(buckets_for(job.train), job.vocabulary_size, job.train.request.text.size() == 2),
      weights_(buckets_for(job.train) * prior_.size()),
      logits_(prior_.size()),
      targets_(prior_.size()),
      target_weights_(prior_.size()),
      gradient_(prior_.size()) {
  std::vector<uint32_t> sample = sample_of(job);
  for (const uint32_t& number : sample) {
    const Example& row = example(number);
    features_.count_row(row.ids);
    mean_row_weight_ += weight_of({&row, 1}) / static_cast<double>(sample.size());
  }
  features_.finish_counting();
  if (mean_row_weight_ == 0) return;
  const int passes = passes_that_generalise(sample);
  std::ranges::fill(weights_, 0.0F);
  for (int pass = 0; pass < passes; ++pass) take_pass(sample, pass);
}

size_t LinearBaseline::bytes(const Dataset& train, int64_t longest_row) {
  const size_t buckets = buckets_for(train);
  return (buckets + 4) * train.targets.outputs() * sizeof(float) + NgramFeatures::bytes(buckets, longest_row) +
         train.tokens.rows() * sizeof(uint32_t);
}

void LinearBaseline::predict(std::span<const int32_t> ids, std::span<float> logits) {
  write_logits(features_.of(ids), logits);
}

void LinearBaseline::write_logits(std::span<const Feature> features, std::span<float> logits) const {
  std::ranges::copy(prior_, logits.begin());
  for (const auto [bucket, value] : features)
    add_multiple(value, std::span(weights_).subspan(bucket * logits.size(), logits.size()), logits);
}

double LinearBaseline::loss_of(const Example& row, std::span<const Feature> features, double most_weight) {
  write_logits(features, logits_);
  write_targets(row, targets_);
  write_weights(row, 1 / mean_row_weight_, target_weights_);
  for (float& weight : target_weights_) weight = static_cast<float>(std::min<double>(weight, most_weight));
  return row_loss(job_.loss, {logits_, targets_, target_weights_}, gradient_);
}

void LinearBaseline::take_pass(std::span<uint32_t> rows, int pass) {
  shuffle(derive(stream_key(job_.seed, "baseline's order"), static_cast<uint64_t>(pass)), rows);
  const double share = std::min(1.0, std::pow(kStepGrowth, pass - kGrowingPasses));
  // Unless it is a softmax, a row's loss is the mean of its outputs' own.
  const double step =
      share * largest_step(job_.loss) * (is_softmax(job_.loss) ? 1 : static_cast<double>(prior_.size()));
  for (const uint32_t& number : rows) {
    const Example& row = example(number);
    const std::span<const Feature> features = features_.of(row.ids);
    loss_of(row, features, 1 / share);
    float squares = 0;
    for (const Feature& feature : features) squares += feature.value * feature.value;
    const auto factor = static_cast<float>(-step / squares);
    for (const auto [bucket, value] : features)
      add_multiple(factor * value, gradient_, std::span(weights_).subspan(bucket * prior_.size(), prior_.size()));
  }
}

int LinearBaseline::passes_that_generalise(std::span<uint32_t> sample) {
  const std::span<uint32_t> held_out = sample.first(sample.size() / 5);
  int best = 0;
  double least = INFINITY;
  for (int passes = 0; passes <= kMostPasses && passes <= best + kPatience; ++passes) {
    if (passes > 0) take_pass(sample.subspan(held_out.size()), passes - 1);
    double loss = 0;
    for (const uint32_t& number : held_out) {
      const Example& row = example(number);
      loss += loss_of(row, features_.of(row.ids), INFINITY);
    }
    if (std::isnan(loss) || loss >= least) continue;
    least = loss;
    best = passes;
  }
  return best;
}

}  // namespace tightfit
