// Shows the engine's insides to the tests against Transformers: `tightfit-probe JOB.json OUT` writes each stage's
// output, every gradient, and the model after some steps.
#include <algorithm>
#include <numeric>

#include "backends/cpu/cpu_backend.h"
#include "backends/reference/reference_backend.h"
#include "base/error.h"
#include "graph/four_bit_weights.h"
#include "io/safetensors_writer.h"
#include "learner/batch_runner.h"
#include "learner/learner.h"
#include "learner/state_store.h"
#include "plan/schedule.h"
#include "tasks/masked_lm_task.h"
#include "xla_cpu.h"

namespace tightfit {
namespace {

template <class Number, class Stored>
std::vector<Number> numbers(const Json& list) {
  std::vector<Number> values;
  for (const Json& item : *list.get_if<Json::Array>()) values.push_back(static_cast<Number>(*item.get_if<Stored>()));
  return values;
}

class Probe {
 public:
  Probe(const Path& job, Path out)
      : job_(JsonFields::load(job)), out_(std::move(out)), folder_(job_.text("model", "")) {
    const std::string backend = job_.text("backend", "cpu");
    backend_ = backend == "reference" ? make_reference_backend()
                                      : make_cpu_backend({.threads = 2, .poison_dead_memory = true});
    if (backend == "xla") devices_ = xla_cpu(3);
    for (const Json& row : *job_.json()["rows"].get_if<Json::Array>()) {
      const auto& ids = ids_.emplace_back(numbers<int32_t, int64_t>(row["ids"]));
      const auto& targets = targets_.emplace_back(numbers<float, double>(row["targets"]));
      const auto second_segment = static_cast<int32_t>(*row["second_segment"].get_if<int64_t>());
      rows_.push_back({ids, second_segment, static_cast<uint32_t>(rows_.size()), targets});
      if (job_.has("mask_rate")) add_masks(row);
      options_.vocabulary.insert(options_.vocabulary.end(), ids.begin(), ids.end());
      options_.workload.longest_row = std::max(options_.workload.longest_row, std::ssize(ids));
    }
    options_.workload.step_rows = std::ssize(rows_);
    options_.workload.step_tokens = std::ssize(options_.vocabulary);
    std::ranges::sort(options_.vocabulary);
    options_.vocabulary.erase(std::ranges::unique(options_.vocabulary).begin(), options_.vocabulary.end());
    options_.outputs = std::ssize(targets_.front());
    options_.pooling = pooling_named(job_.text("pooling", "")).value_or(folder_.architecture->classifier().pooling);
    options_.head = head_named(job_.text("head", "")).value_or(folder_.architecture->classifier().head);
    options_.lora = folder_.lora();
    options_.lora.b_ratio = job_.number("b_ratio", 1);
    folder_.quantizes = job_.flag("quantizes", false);
    options_.four_bits = FourBitMatrices(folder_);
    options_.loss = static_cast<LossKind>(job_.integer("loss", 0));
    if (job_.has("mask_rate")) {
      options_.mask_rate = job_.number("mask_rate", 0);
      options_.loss = LossKind::given;
    }
    for (const DType precision : {DType::bf16, DType::i16}) {
      if (job_.text("precision", "") == name_of(precision)) options_.compute = precision;
    }
  }

  // Each stage in turn stands in for the last one.
  void write_stage_outputs() {
    if (options_.mask_rate) return;
    Model model = folder_.architecture->build(
        {.outputs = options_.outputs, .pooling = options_.pooling, .lora = options_.lora, .head = options_.head});
    hold_in_four_bits(model, options_.four_bits);
    const WeightSource source(folder_, model, WeightInit::pretrained, 0);
    const EmbeddingTable words(model, source, {});
    StateStore store(*backend_, model, source, words, {});
    const Extents all{options_.workload.step_tokens, options_.workload.step_rows};
    const Batching batching{all, options_.workload.longest_row};
    std::vector<TensorHeading> headings;
    std::vector<float> values;
    for (size_t wire = 0; wire < model.wires.size(); ++wire) {
      model.logits = {wire};
      const Type& type = model.wires[wire];
      BatchRunner runner(prediction_program(model, {}, batching.capacity(*backend_)), batching, *backend_, store,
                         *folder_.architecture, {options_.pooling}, words);
      std::vector<float> output(type.elements(all));
      runner.predict(rows_, std::span(output).first(rows_.size() * runner.logits_of(rows_.front())));
      runner.runner().read(Port::logits, output);
      headings.push_back({std::to_string(wire), {type.height(all), type.width}});
      values.insert(values.end(), output.begin(), output.end());
    }
    SafetensorsWriter writer(out_ / "stages.safetensors", headings);
    writer.append(values);
    writer.commit();
  }

  // With no momentum and no clipping, the first moment is the gradient.
  void write_gradients() {
    LearnerOptions options = options_;
    options.optimizer = {.beta1 = 0, .clip = 0};
    Learner learner(devices_ ? *devices_ : *backend_, folder_, options);
    learner.step(rows_, 0, 0);
    learner.save_state(out_ / "gradients.safetensors", StateKind::first_moment);
  }

  void write_trained_model() {
    options_.optimizer.weight_decay = job_.number("weight_decay", 0);
    options_.optimizer.clip = job_.number("clip", 0);
    options_.optimizer.epsilon = job_.number("epsilon", options_.optimizer.epsilon);
    Learner learner(devices_ ? *devices_ : *backend_, folder_, options_);
    Json::Array steps;
    for (int64_t step = 0; step < job_.integer("steps", 0); ++step) {
      const StepResult result = learner.step(rows_, step, job_.number("rate", 0));
      steps.emplace_back(Json::Object{{"loss", result.loss}, {"norm", result.gradient_norm}});
    }
    std::vector<float> logits(rows_.size() * options_.outputs);
    learner.predict(rows_, logits);
    create_directories(out_ / "model");
    learner.save(out_ / "model", {});
    if (options_.lora) {
      create_directories(out_ / "adapter");
      learner.save_adapter(out_ / "adapter", {}, {folder_.path});
    }
    const Json report = Json::Object{{"steps", steps}, {"logits", Json::Array(logits.begin(), logits.end())}};
    write_file(out_ / "report.json", report.dump());
  }

 private:
  void add_masks(const Json& row) {
    std::vector<MaskedToken>& masked = masked_.emplace_back();
    const std::vector<int32_t> labels = numbers<int32_t, int64_t>(row["labels"]);
    for (int32_t place = 0; place < std::ssize(labels); ++place) {
      if (labels[place] >= 0) masked.push_back({place, labels[place]});
    }
    rows_.back().masked = masked;
    targets_.back().resize(op::kWordScores);
    weigh_by_masks(rows_.back(), targets_.back());
  }

  JsonFields job_;
  Path out_;
  ModelFolder folder_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Backend> devices_;  // if there are any, they train
  std::vector<std::vector<int32_t>> ids_;
  std::vector<std::vector<float>> targets_;
  std::vector<std::vector<MaskedToken>> masked_;
  std::vector<Example> rows_;
  LearnerOptions options_;
};

}  // namespace
}  // namespace tightfit

int main(int argc, char** argv) try {
  const bool gradients_only = argc == 4 && std::string_view(argv[3]) == "--gradients-only";
  if (argc != 3 && !gradients_only) tightfit::fail("usage: tightfit-probe JOB.json OUT [--gradients-only]");
  tightfit::Probe probe(argv[1], argv[2]);
  probe.write_gradients();
  if (gradients_only) return 0;
  probe.write_stage_outputs();
  probe.write_trained_model();
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
