// Implements regression, in which each target is a number. It is learnt after any --label-transform, standardised.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/wording.h"
#include "charts/target_charts.h"
#include "data/labels/label_transform.h"
#include "data/splits/split.h"
#include "data/tokens/label_scale.h"
#include "graph/model.h"
#include "learner/learner_plan.h"
#include "model_files/weight_source.h"
#include "tasks/labelled_task.h"
#include "tasks/registry.h"

namespace tightfit {
namespace {

// This is just above the skewness of the exponential distribution, which is 2.
constexpr double kHeavySkew = 2.5;
constexpr size_t kLeastLabelsJudged = 30;
constexpr size_t kMostLabelsJudged = 8192;

double skewness(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  double cubes = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
    cubes += (value - mean) * (value - mean) * (value - mean);
  }
  return squares > 0 ? cubes / count / std::pow(squares / count, 1.5) : 0;
}

// Returns the skewness of an even sample of one column. It is 0 unless the logarithm would take a third of it away,
// which it does not for labels that are all tiny or nearly all the same.
double curable_skewness(const Targets& targets, size_t output) {
  const size_t labelled = targets.rows() - static_cast<size_t>(targets.column(output).missing);
  std::vector<double> labels;
  for (size_t row = 0; row < targets.rows(); row += 1 + labelled / kMostLabelsJudged) {
    if (const float label = targets.label(row, output); !std::isnan(label)) labels.push_back(label);
  }
  if (labels.size() < kLeastLabelsJudged) return 0;
  const double before = skewness(labels);
  for (double& label : labels) label = std::log1p(label);
  return 3 * skewness(labels) < 2 * before ? before : 0;
}

// Warns of labels with a long tail that --label-transform would draw in.
std::string on_skewed_labels(const Targets& targets) {
  const LabelScheme& scheme = targets.scheme();
  if (scheme.transform != LabelTransform::none) return "";
  size_t skewed = 0;
  size_t worst = 0;
  double most = 0;
  for (size_t output = 0; output < targets.outputs(); ++output) {
    if (targets.column(output).lowest < 0) return "";
    const double skew = curable_skewness(targets, output);
    skewed += skew >= kHeavySkew ? 1 : 0;
    if (skew <= most) continue;
    most = skew;
    worst = output;
  }
  if (skewed == 0) return "";
  return fmt::format(
      "{} heavily skewed, so a few large values will dominate the loss: {} goes up to {:.6g}, with a skewness of "
      "{:.1f}.\nTry --label-transform log1p. The predictions will still be in the labels' own unit.",
      targets.outputs() == 1
          ? "the labels are"
          : fmt::format("{} of the {} targets {}", skewed, targets.outputs(), skewed == 1 ? "is" : "are"),
      in_quotes(scheme.columns[worst]), targets.column(worst).highest, most);
}

// Returns the largest value that each output of a stored layer gives for inputs from -1 to 1.
std::vector<double> reach_of(const ModelFolder& folder, const LearnerOptions& options, const OutputStart& outputs) {
  const Model model = model_of(*folder.architecture, options, false);
  const WeightSource source(folder, model, WeightInit::pretrained, 0, outputs);
  std::vector<double> reach(outputs.size());
  for (size_t index = 0; index < model.parameters.size(); ++index) {
    const Parameter& parameter = model.parameters[index];
    if (parameter.origin != Origin::output) continue;
    std::vector<float> line(parameter.shape.size() == 1 ? 1 : parameter.shape[1]);
    for (size_t output = 0; output < reach.size(); ++output) {
      source.read(index, static_cast<int64_t>(output * line.size()), line);
      for (const float weight : line) reach[output] += std::abs(weight);
    }
  }
  return reach;
}

// A Transformers regression model does not record its labels' unit. Most are near 1, and a larger one shows in weights.
bool may_have_learnt(Moments moments, double reach) {
  constexpr double kOrdinary = 10;
  const double largest = std::max(kOrdinary, reach);
  return std::abs(moments.mean) <= largest && moments.deviation <= largest && moments.deviation >= 1 / kOrdinary;
}

class RegressionTask final : public LabelledTask {
 public:
  using LabelledTask::LabelledTask;

  OutputActivation activation() const override { return OutputActivation::identity; }
  bool is_regression() const override { return true; }

  void write_scores(std::span<const float> logits, std::span<float> scores) const override {
    std::ranges::transform(logits, scores.begin(),
                           [&](float logit) { return untransformed(labels().transform, logit); });
  }

  NamedLoss loss(const LossSettings& settings) const override {
    if (settings.label_smoothing == 0 && !settings.balances_classes) return LabelledTask::loss(settings);
    refuse("{}: is for classes, and this is a regression.\nLeave it out, or pass the --task that you meant.",
           settings.balances_classes ? "--class-weight" : "--label-smoothing");
  }

  void check(std::span<const Dataset* const> tables, DType dtype) const override {
    // This is in standard deviations. Beyond it, a layer with no bias would have to hold a constant too precisely.
    constexpr double kFarthestMean = 10;
    const Dataset& train = *tables.front();
    const std::vector<Moments> moments = moments_of(train, all_rows(train.targets.rows()));
    for (size_t output = 0; output < moments.size(); ++output) {
      const auto [mean, deviation] = moments[output];
      const std::string column = in_quotes(labels().columns[output]);
      if (labels().standardizing == Standardizing::scale && deviation > 0 &&
          std::abs(mean) > kFarthestMean * deviation) {
        refuse(
            "{}, column {}: the labels lie around {:.6g} and deviate by only {:.3g}, and this model's output layer has "
            "no bias to hold their mean.\nPass --head linear, which has one, or subtract a constant from the labels.",
            train.request.path.string(), column, mean, deviation);
      }
      if (scale_for(moments[output], labels().standardizing).survives_in(dtype)) continue;
      refuse(
          "--export-dtype: {} cannot hold an output layer for {}, whose mean is {:.4g} and whose deviation is "
          "{:.4g}.\nLeave it out, or bring the labels near 0 and 1.",
          name_of(dtype), column, mean, deviation);
    }
  }

  std::vector<std::string> warnings(const SplitTargets& targets) const override {
    return {on_skewed_labels(targets.train)};
  }

  OutputStart output_start(const FoldStart& fold) const override {
    OutputStart outputs = LabelledTask::output_start(fold);
    const std::vector<Moments> moments = moments_of(fold.train, fold.rows);
    const bool unit_is_in_doubt = labels().standardizing != Standardizing::none &&
                                  !std::ranges::all_of(outputs, &OutputRow::is_new) &&
                                  !read_model_record(fold.folder, std::nullopt).from_run;
    const std::vector<double> reach =
        unit_is_in_doubt ? reach_of(fold.folder, fold.learner, outputs) : std::vector<double>();
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (unit_is_in_doubt && !may_have_learnt(moments[i], reach[i])) outputs[i] = {};
      outputs[i].scale = scale_for(moments[i], labels().standardizing);
      // A new bias starts at the mean, so that the first steps need not find it.
      outputs[i].new_bias = outputs[i].scale.standardized(static_cast<float>(moments[i].mean));
    }
    return outputs;
  }

  MetricsByValue score_by_target(const ScoredRows& set) const override {
    MetricsByValue by_target;
    for (size_t output = 0; set.width() > 1 && output < set.width(); ++output) {
      Metrics own = score({set.targets, set.rows, set.outputs, {}, output});
      if (!own.empty()) by_target[set.scheme().columns[output]] = std::move(own);
    }
    return by_target;
  }

  size_t bytes_of_scores_by_target() const override { return width() * kBytesOfMetrics; }

  std::string chosen_metric(const std::string& name, const Targets& targets) const override {
    const std::vector<std::string> names = metric_names(targets);
    if (name == "qwk" && !targets.are_whole_numbers())
      refuse("--metric: qwk needs labels that are whole numbers.\nPass one of {}.", fmt::join(names, ", "));
    if (name.starts_with(kTransformed) && labels().transform == LabelTransform::none)
      refuse("--metric: {} needs --label-transform.\nPass that too, or one of {}.", in_quotes(name),
             fmt::join(names, ", "));
    return LabelledTask::chosen_metric(name, targets);
  }

  std::string charts(const ScoredRows& set) const override { return scatter_charts(set); }

 private:
  std::vector<NamedLoss> losses() const override {
    return {{"mse", LossKind::squared_error}, {"mae", LossKind::absolute_error}, {"huber", LossKind::huber}};
  }

  std::vector<std::string> metric_names(const Targets& targets) const override {
    std::vector<std::string> names = main_regression_metrics(labels().transform);
    names.insert(names.end(), {"rmse", "mcrmse", "mae", "loss"});
    if (targets.are_whole_numbers()) names.emplace_back("qwk");
    return names;
  }

  Metrics metrics(const ScoredRows& set) const override { return regression_metrics(set); }
  double loss_of_output(double logit, double target) const override { return (logit - target) * (logit - target); }

  std::string_view python_scores() const override {
    if (labels().transform == LabelTransform::none) return "{}";
    return labels().transform == LabelTransform::log1p ? "{}.expm1()" : "10 ** {} - 1";
  }
};

}  // namespace

std::shared_ptr<const Task> regression_task(const LabelScheme& labels) {
  return std::make_shared<RegressionTask>(labels);
}

}  // namespace tightfit
