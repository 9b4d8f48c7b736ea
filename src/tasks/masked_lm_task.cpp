#include "tasks/masked_lm_task.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/random.h"
#include "base/wording.h"
#include "data/tokens/masking.h"
#include "graph/model.h"
#include "learner/learner_plan.h"
#include "model_files/weight_source.h"
#include "tasks/registry.h"
#include "tasks/task.h"

namespace tightfit {
namespace {

// Holds masked copies of rows, and reuses its memory from call to call.
class MaskedRows {
 public:
  // A row's masks follow from the key and its number. The result is valid until the next call.
  std::span<const Example> mask(const Masking& masking, Key key, std::span<const Example> rows) {
    ids_.clear();
    for (const Example& row : rows) ids_.insert(ids_.end(), row.ids.begin(), row.ids.end());
    masked_.clear();
    // The examples point into it, so it must not move.
    masked_.reserve(ids_.size());
    targets_.resize(rows.size() * op::kWordScores);
    examples_.assign(rows.begin(), rows.end());
    size_t first = 0;
    for (size_t number = 0; number < rows.size(); ++number) {
      Example& row = examples_[number];
      const std::span<int32_t> ids = std::span(ids_).subspan(first, row.ids.size());
      const size_t earlier = masked_.size();
      masking.apply(derive(key, uint64_t{row.number}), ids, masked_);
      row.ids = ids;
      row.masked = std::span(masked_).subspan(earlier);
      weigh_by_masks(row, std::span(targets_).subspan(number * op::kWordScores, op::kWordScores));
      first += ids.size();
    }
    return examples_;
  }

 private:
  std::vector<int32_t> ids_;
  std::vector<MaskedToken> masked_;
  std::vector<float> targets_;
  std::vector<Example> examples_;
};

// Masks each row anew in each epoch.
class MaskedSteps final : public StepSource {
 public:
  MaskedSteps(const Dataset& data, const Masking& masking, uint64_t seed)
      : data_(&data), masking_(&masking), key_(stream_key(seed, "masks")) {}

  std::span<const Example> examples(std::span<const uint32_t> rows, int64_t epoch) override {
    return buffers_.at(calls_++ % 2)
        .mask(*masking_, derive(key_, static_cast<uint64_t>(epoch)), given_.gather(*data_, rows));
  }
  std::optional<double> prior_loss(std::span<const Example> /*step*/) const override { return std::nullopt; }

 private:
  const Dataset* data_;
  const Masking* masking_;
  Key key_;
  ExampleBuffer given_;
  std::array<MaskedRows, 2> buffers_;
  size_t calls_ = 0;
};

void require_maskable_tokens(const Dataset& table, const Masking& masking) {
  std::vector<int32_t> ids;
  for (size_t row = 0; row < table.tokens.rows(); ++row, ids.clear()) {
    table.tokens.read(row, ids);
    if (std::ranges::any_of(ids, [&](int32_t id) { return masking.may_choose(id); })) return;
  }
  refuse(
      "{}: has only special or unknown tokens, so there is nothing to mask.\nCheck that the tokenizer suits these "
      "texts.",
      table.request.path.string());
}

class MaskedLmTask final : public Task {
 public:
  explicit MaskedLmTask(Masking masking) : masking_(std::move(masking)) {}

  std::string_view name() const override { return "masked-lm"; }
  std::string description() const override {
    return fmt::format("masked language modelling, on {:.3g}% of the tokens", 100 * masking_.rate);
  }
  TaskHead head() const override { return {.outputs = op::kWordScores, .mask_rate = masking_.rate}; }
  NamedLoss loss(const LossSettings& /*settings*/) const override { return {"", LossKind::given}; }

  std::unique_ptr<StepSource> steps(const LossSettings& /*settings*/, const FoldStart& fold) const override {
    return std::make_unique<MaskedSteps>(fold.train, masking_, fold.learner.seed);
  }

  // A token is held as it is and as it is masked, and has room to be listed as masked.
  size_t step_bytes(size_t rows, size_t tokens) const override { return Task::step_bytes(rows, 4 * tokens); }

  void check(std::span<const Dataset* const> tables, DType /*dtype*/) const override {
    for (const Dataset* table : tables) require_maskable_tokens(*table, masking_);
  }

  void report_output_layer(const FoldStart& fold, Observer& observer) const override {
    const Model model = model_of(*fold.folder.architecture, fold.learner, false);
    if (!WeightSource(fold.folder, model, WeightInit::pretrained, 0).has_trained_output())
      observer.note("The model has no masked-LM head, so a new one is trained.");
  }

  // Held-out rows have the same masks at every evaluation and under every seed, so that losses can be compared.
  void predict_held_out(Learner& learner, std::span<const Example> rows, std::span<float> logits) const override {
    learner.predict(MaskedRows().mask(masking_, stream_key(0, "held-out masks"), rows), logits);
  }

  std::string chosen_metric(const std::string& name, const Targets& /*targets*/) const override {
    return masked_lm_metric(name);
  }
  Json::Object config_entries(const ModelRecord& record) const override { return masked_model_entries(record); }
  std::string model_card(const CardFacts& facts) const override { return masked_model_card(facts); }
  // The model is yet to be fine-tuned, at any length.
  bool exports_length() const override { return false; }

 private:
  Metrics metrics(const ScoredRows& set) const override {
    std::array<double, op::kWordScores> sums{};
    for (size_t row = 0; row < set.height(); ++row) {
      for (size_t i = 0; i < sums.size(); ++i) sums.at(i) += set.logit(row, i);
    }
    return {{"loss", sums[op::kCrossEntropy] / sums[op::kCount]},
            {"masked_accuracy", sums[op::kHit] / sums[op::kCount]}};
  }

  Masking masking_;
};

}  // namespace

void weigh_by_masks(Example& row, std::span<float> targets) {
  row.weight = static_cast<float>(row.masked.size());
  std::ranges::fill(targets, 0.0F);
  // A row's loss is the mean of its terms, and is to be the mean over its masked tokens.
  targets[op::kCrossEntropy] = static_cast<float>(op::kWordScores) / std::max(row.weight, 1.0F);
  row.targets = targets;
}

std::string masked_lm_metric(const std::string& name) {
  if (name.empty()) return "loss";
  if (name != "loss" && name != "masked_accuracy")
    refuse("--metric: pre-training has no {}.\nPass loss or masked_accuracy.", in_quotes(name));
  return name;
}

std::shared_ptr<const Task> masked_lm_task(Masking masking) {
  return std::make_shared<MaskedLmTask>(std::move(masking));
}

}  // namespace tightfit
