#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "backends/cpu/cpu_backend.h"
#include "base/random.h"
#include "helpers.h"
#include "io/weight_files.h"
#include "learner/learner.h"
#include "learner/learner_plan.h"

namespace tightfit {

// What a few steps of a tiny random model left behind.
struct Outcome {
  std::vector<float> losses;
  std::vector<float> norms;
  std::vector<double> loss_scales;
  std::vector<float> logits;
  std::vector<float> state;  // the words, a first block's matrix and the head, of the kind that was asked for
  bool operator==(const Outcome&) const = default;
};

// A tiny RoBERTa with dropout on, and seeded rows for it.
struct TinyRun {
  explicit TinyRun(const std::vector<int>& lengths = {9, 2, 30, 17, 5, 12, 3, 21}) {
    options.outputs = 3;
    options.start = WeightInit::random;
    for (const int length : lengths) {
      const auto number = static_cast<uint32_t>(rows.size());
      const Key key = derive(Key{7, 7}, number);
      auto& row_ids = ids.emplace_back();
      for (int i = 0; i < length; ++i) row_ids.push_back(static_cast<int32_t>(uniform(key, i) * 200));
      targets.emplace_back(3, 0.0F).at(number % 3) = 1;
      rows.push_back({row_ids, length, number, targets.back()});
      options.workload = {number + 1, options.workload.step_tokens + length,
                          std::max<int64_t>(options.workload.longest_row, length)};
    }
  }

  ModelFolder folder() const {
    const Json config = Json::Object{{"model_type", "roberta"},
                                     {"vocab_size", words},
                                     {"hidden_size", hidden},
                                     {"intermediate_size", 2 * hidden + 3},
                                     {"num_hidden_layers", layers},
                                     {"num_attention_heads", 3},
                                     {"max_position_embeddings", positions},
                                     {"initializer_range", 0.2}};
    scratch.write("config.json", config.dump());
    return ModelFolder(scratch.path());
  }

  // Trains on the first `trained_rows` rows, and predicts all.
  Outcome train(int steps, StateKind kind = StateKind::weight, size_t trained_rows = 0) const {
    Learner learner(*backend, folder(), options);
    Outcome outcome;
    for (int step = 0; step < steps; ++step) {
      learner.start_step({std::span(rows).first(trained_rows > 0 ? trained_rows : rows.size()), step, 1e-3});
      while (outcome.losses.size() + (step + 1 < steps ? learner.steps_ahead() : 0) <= static_cast<size_t>(step)) {
        const StepResult result = learner.finish_step();
        outcome.losses.push_back(static_cast<float>(result.loss));
        outcome.norms.push_back(static_cast<float>(result.gradient_norm));
        outcome.loss_scales.push_back(result.loss_scale);
      }
    }
    outcome.logits.resize(rows.size() * options.outputs);
    learner.predict(rows, outcome.logits);

    learner.save_state(scratch.path() / "model.safetensors", kind);
    const WeightFiles files(scratch.path());
    const Model model = model_of(*folder().architecture, options, true);
    const std::string& output = std::ranges::find(model.parameters, Origin::output, &Parameter::origin)->name;
    for (const char* name : {"roberta.embeddings.word_embeddings.weight",
                             "roberta.encoder.layer.0.intermediate.dense.weight", output.c_str()}) {
      const StoredTensor& tensor = *files.find(name);
      const size_t size = tensor.shape[0] * tensor.shape[1];
      outcome.state.resize(outcome.state.size() + size);
      files.read(tensor, 0, std::span(outcome.state).last(size));
    }
    return outcome;
  }

  // One step's gradients before clipping, as the first moment with no momentum.
  Outcome gradients() {
    options.optimizer = {.beta1 = 0, .clip = 0};
    Outcome outcome = train(1, StateKind::first_moment);
    outcome.logits.clear();
    return outcome;
  }

  ScratchFolder scratch;
  int words = 200;
  int hidden = 24;
  int layers = 3;
  int positions = 258;
  std::shared_ptr<Backend> backend = make_cpu_backend({.threads = 1, .poison_dead_memory = true});
  LearnerOptions options;
  std::vector<std::vector<int32_t>> ids;
  std::vector<std::vector<float>> targets;
  std::vector<Example> rows;
};

inline testing::AssertionResult close(const std::vector<float>& got, const std::vector<float>& expected,
                                      double tolerance = 1e-5) {
  if (got.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    error += std::pow(got[i] - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  if (std::sqrt(error) <= tolerance * std::sqrt(norm)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the relative error is " << std::sqrt(error / norm);
}

inline void expect_close(const Outcome& got, const Outcome& expected, double tolerance = 1e-5) {
  EXPECT_TRUE(close(got.losses, expected.losses, tolerance));
  EXPECT_TRUE(close(got.norms, expected.norms, tolerance));
  EXPECT_TRUE(close(got.logits, expected.logits, tolerance));
  EXPECT_TRUE(close(got.state, expected.state, tolerance));
}

}  // namespace tightfit
