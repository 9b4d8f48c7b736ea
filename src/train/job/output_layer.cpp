#include "train/job/output_layer.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/wording.h"
#include "learner/learner_plan.h"
#include "model_files/model_purpose.h"
#include "model_files/output_matching.h"
#include "model_files/weight_source.h"
#include "train/job/training_defaults.h"
#include "train/job/training_job.h"

namespace tightfit {
namespace {

// The largest value that each output of a stored layer gives for inputs from -1 to 1.
std::vector<double> reach_of(const ModelFolder& folder, const LearnerOptions& options, const OutputStart& outputs) {
  const Model model = model_of(*folder.architecture, options, false);
  const WeightSource source(folder, model, Start::pretrained, 0, outputs);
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

// A stock regression does not record its labels' unit. Most have one near 1, and a larger one shows in the weights.
bool may_have_learnt(Moments moments, double reach) {
  constexpr double kOrdinary = 10;
  const double largest = std::max(kOrdinary, reach);
  return std::abs(moments.mean) <= largest && moments.deviation <= largest && moments.deviation >= 1 / kOrdinary;
}

// Looks for it under the model's own head, since the run may have chosen another.
int64_t stored_outputs_of(const ModelFolder& folder, LearnerOptions options, const Classifier& classifier) {
  options.pooling = classifier.pooling;
  options.head = classifier.head;
  return WeightSource(folder, model_of(*folder.architecture, options, false), Start::pretrained, 0).stored_outputs();
}

std::string what_became_of_it(const ModelFolder& folder, const LabelScheme& labels, const OutputStart& outputs) {
  const std::vector<std::string> names = labels.output_names();
  std::vector<std::string> fresh;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].is_new()) fresh.push_back(names[i]);
  }
  if (fresh.empty()) return "kept, so training continues from the model's own classifier";
  if (fresh.size() < outputs.size())
    return fmt::format("kept for {} of the {} outputs, and new for {}", outputs.size() - fresh.size(), outputs.size(),
                       quoted_list(fresh));
  return fmt::format(
      "replaced by a new one, since the model's own does not suit these labels or this head. It is for {}",
      read_model_record(folder.config, std::nullopt).labels.description());
}

}  // namespace

OutputStart output_start_of(const TrainingJob& job, int32_t fold) {
  if (job.data.masking) return {};
  const LabelScheme& labels = job.data.labels();
  const ModelFolder folder = job.source_of(fold);
  const bool may_be_kept = !job.options.random_init && other_purpose_of(folder).empty();
  const int64_t stored_rows =
      may_be_kept ? stored_outputs_of(folder, job.learner, {job.learner.pooling, job.learner.head}) : 0;
  const ModelRecord stored = stored_rows > 0 ? read_model_record(folder.config, std::nullopt) : ModelRecord{};
  OutputStart outputs = stored_rows > 0
                            ? match_outputs(stored, stored_rows, labels, !job.data.train.targets.are_whole_numbers())
                            : OutputStart(labels.outputs());
  if (labels.task != Task::regression) return outputs;

  const std::vector<Moments> moments = moments_of(job.data.train, job.data.split(fold).train);
  const bool unit_is_in_doubt = labels.standardizing != Standardizing::none && stored_rows > 0 && !stored.from_run;
  const std::vector<double> reach = unit_is_in_doubt ? reach_of(folder, job.learner, outputs) : std::vector<double>();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (unit_is_in_doubt && !may_have_learnt(moments[i], reach[i])) outputs[i] = {};
    outputs[i].scale = scale_for(moments[i], labels.standardizing);
    // The first steps then need not find the mean.
    outputs[i].new_bias = outputs[i].scale.standardized(static_cast<float>(moments[i].mean));
  }
  return outputs;
}

void check_export_dtype(const TrainingJob& job) {
  const std::string& name = job.options.export_dtype;
  if (job.data.masking || job.data.labels().task != Task::regression || name.empty() || name == "f32" ||
      !exports(job.options, "model"))
    return;
  const LabelScheme& labels = job.data.labels();
  const std::vector<Moments> moments = moments_of(job.data.train, all_rows(job.data.train.tokens.rows()));
  for (size_t i = 0; i < moments.size(); ++i) {
    if (scale_for(moments[i], labels.standardizing).survives_in(name == "f16" ? DType::f16 : DType::bf16)) continue;
    refuse(
        "--export-dtype: {} cannot hold an output layer for {}, whose mean is {:.4g} and whose deviation is "
        "{:.4g}.\nLeave it out, or bring the labels near 0 and 1.",
        name, in_quotes(labels.columns[i]), moments[i].mean, moments[i].deviation);
  }
}

void report_output_layer(const TrainingJob& job, Observer& observer) {
  if (job.options.random_init || job.data.masking) return;
  const int32_t fold = job.wanted_folds().front();
  const ModelFolder folder = job.source_of(fold);
  if (const std::string_view purpose = other_purpose_of(folder); !purpose.empty()) {
    observer.fact("output", fmt::format("the layer is replaced by a new one, since the model is {}", purpose));
  } else if (stored_outputs_of(folder, job.learner, folder.architecture->classifier()) > 0) {
    observer.fact("output", "the layer is " + what_became_of_it(folder, job.data.labels(), output_start_of(job, fold)));
  }
}

}  // namespace tightfit
