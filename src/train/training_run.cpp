#include "train/training_run.h"

#include <fmt/format.h>

#include <array>

#include "base/sizes.h"
#include "base/stop.h"
#include "base/system.h"
#include "train/metrics.h"
#include "train/plan_wording.h"
#include "train/prediction_file.h"
#include "train/training_plan.h"

namespace tightfit {

TrainingRun::TrainingRun(const TrainOptions& options, const Compute& compute, Observer& observer)
    : observer_(observer),
      backend_(*compute.backend),
      out_(options.out, options.overwrite),
      job_(options, compute, observer),
      export_(job_, out_),
      learner_(*compute.backend, job_.model, job_.learner) {
  const Plan& plan = learner_.plan();
  std::string memory = fmt::format("{} of {}", format_bytes(plan.host_bytes()), format_bytes(compute.host_memory));
  if (compute.device_memory) {
    memory += fmt::format(" on the host, {} of {} on each device", format_bytes(plan.bytes()),
                          format_bytes(*compute.device_memory));
  }
  observer.fact("plan", memory);
  observer.fact("schedule", schedule_in_words(plan));
  if (learner_.has_trained_output()) observer.note("Training continues from the model's own classifier.");
}

TrainResult TrainingRun::run(const Json::Object& recorded_options) {
  learner_.load();
  // The last moment at which an earlier run is still whole.
  obey_stop_request("starting");
  out_.begin(recorded_options, std::array{job_.model.path, job_.tokenizer_folder,
                                          job_.model.adapter ? job_.model.adapter->path : job_.model.path});
  write_file(out_.plan(), to_json(result_of(learner_.plan(), job_, backend_)) + '\n');
  RunLog log(out_.log());
  auto [result, valid_logits] = run_training_loop(learner_, job_, log, observer_);

  // The model goes first, so that a later fault cannot cost the training.
  export_.save(learner_, result, observer_);
  if (!valid_logits.empty())
    write_predictions(out_.valid_predictions(), job_.data.valid(), job_.data.split.valid, valid_logits);
  if (const std::optional<Dataset>& test = job_.data.test) {
    const std::vector<uint32_t> rows = all_rows(test->tokens.rows());
    const std::vector<float> logits = predict_rows(learner_, *test, rows, "predicting", observer_);
    write_predictions(out_.test_predictions(), *test, rows, logits);
    if (test->has_targets()) result.test_metrics = compute_metrics(test->targets, rows, logits);
  }

  result.compilations = backend_.compilations();
  result.planned_host_bytes = static_cast<int64_t>(learner_.plan().host_bytes());
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  result.finished = true;
  write_file(out_.summary(), to_json(result) + '\n');
  return result;
}

void TrainingRun::write_predictions(const Path& path, const Dataset& data, std::span<const uint32_t> rows,
                                    std::span<const float> logits) const {
  const size_t outputs = job_.data.labels().outputs();
  PredictionFile file(path, data.id_name, job_.data.labels(), {});
  for (size_t i = 0; i < rows.size(); ++i) file.append(data.ids[rows[i]], logits.subspan(i * outputs, outputs));
  file.commit();
}

}  // namespace tightfit
