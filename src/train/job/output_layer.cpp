#include "train/job/output_layer.h"

#include <algorithm>
#include <cmath>

#include "base/wording.h"
#include "learner/learner_plan.h"
#include "model_files/model_purpose.h"
#include "model_files/output_matching.h"
#include "model_files/weight_source.h"
#include "train/job/training_job.h"

namespace tightfit {
namespace {

// A stock regression does not record its labels' unit. One that was trained with a plain loss has a unit near 1.
bool is_of_ordinary_size(Moments moments) {
  constexpr double kMost = 10;
  return std::abs(moments.mean) <= kMost && moments.deviation <= kMost && moments.deviation >= 1 / kMost;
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
  OutputStart outputs = stored_rows > 0 ? match_outputs(stored, stored_rows, labels) : OutputStart(labels.outputs());
  if (labels.task != Task::regression) return outputs;

  const std::vector<Moments> moments = moments_of(job.data.train, job.data.split(fold).train);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const bool standardizes = labels.standardizing != Standardizing::none;
    if (standardizes && !stored.from_run && !is_of_ordinary_size(moments[i])) outputs[i] = {};
    outputs[i].scale = scale_for(moments[i], labels.standardizing);
    // The first steps then need not find the mean.
    outputs[i].new_bias = outputs[i].scale.standardized(static_cast<float>(moments[i].mean));
  }
  return outputs;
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
