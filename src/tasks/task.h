// Declares the interface of a task, which is all that the training loop, the folds, the report and `predict` use.
// A task is one file that implements it, and a line in `registry.cpp`.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/dtype.h"
#include "base/json.h"
#include "base/observer.h"
#include "data/labels/categories.h"
#include "data/labels/targets.h"
#include "data/splits/folds.h"
#include "data/tokens/dataset.h"
#include "data/tokens/example.h"
#include "graph/ops/loss.h"
#include "learner/learner.h"
#include "learner/learner_options.h"
#include "metrics/outputs.h"
#include "metrics/scored_rows.h"
#include "metrics/scores.h"
#include "model_files/embedding.h"
#include "model_files/model_folder.h"
#include "model_files/output_start.h"
#include "outputs/prediction_file.h"
#include "outputs/submission.h"
#include "tasks/model_card.h"
#include "tasks/model_record.h"
#include "tasks/step_source.h"
#include "tightfit/results.h"

namespace tightfit {

// Says what the model computes after its last block.
struct TaskHead {
  int64_t outputs = 1;
  std::optional<double> mask_rate;     // makes it a masked language model
  std::optional<Embedding> embedding;  // makes it end after the pooling
  bool exports_two_logits = false;     // its one logit is exported as two classes, which Transformers can name
  Scored scored = Scored::rows;
  Joining joining = Joining::none;  // of the sequences in one of a step's examples
};

// A tagger is evaluated on about so many tokens at a time at most, which bounds its logits in memory.
inline constexpr size_t kTaggedTokensPerCall = 32'768;

struct LossSettings {
  std::string name;  // as --loss spells it; empty for the task's own
  double label_smoothing = 0;
  bool balances_classes = false;
};

struct NamedLoss {
  std::string_view name;
  LossKind kind;
};

// Holds a run's targets and folds. `held_out` is `train` unless there is a --valid table and no folds.
struct SplitTargets {
  const Targets& train;
  const Targets& held_out;
  const Folds& folds;
  bool cross_validates;
};

// Holds the model that a fold starts from, and the rows that it trains on.
struct FoldStart {
  const ModelFolder& folder;
  const LearnerOptions& learner;
  const Dataset& train;
  std::span<const uint32_t> rows;
};

// Holds one row's label and its prediction, both as HTML.
struct RowComparison {
  std::string label;
  std::string prediction;
};

// A method's default suits a task that lacks the feature. For example, masked-LM writes no predictions, and embeddings
// are not trained.
class Task {
 public:
  virtual ~Task() = default;

  // Returns the task's name as the JSON results spell it.
  virtual std::string_view name() const = 0;
  // Returns a phrase for the header and the report.
  virtual std::string description() const = 0;

  // The model's outputs.
  virtual TaskHead head() const = 0;
  // Returns how many logits a row has, or each of its words.
  virtual size_t width() const { return static_cast<size_t>(head().outputs); }
  bool tags_words() const { return head().scored == Scored::tokens; }
  size_t outputs_of_row(size_t words) const { return (tags_words() ? words : 1) * width(); }
  RowStarts starts_of(const Dataset& table, std::span<const uint32_t> rows) const;
  // A tagger's logits are too many to hold, so they are kept on disk. These two go by that.
  Outputs no_outputs() const { return tags_words() ? Outputs::on_disk() : Outputs{}; }
  size_t outputs_held_per_row() const { return tags_words() ? 0 : width(); }
  // Returns the memory that predicting a call's words takes, and scoring or averaging those of one row.
  size_t bytes_of_words(size_t words_of_call, size_t words_of_row) const;
  virtual std::vector<std::string> output_names() const { return {}; }
  virtual OutputActivation activation() const { return OutputActivation::identity; }
  // Turns one row's logits into probabilities, or into values in the labels' own unit.
  virtual void write_scores(std::span<const float> logits, std::span<float> scores) const;

  // Training.
  // A step takes --batch-size examples. An example is a row, unless the task overrides these three.
  virtual std::string_view example_noun() const { return "row"; }
  // Returns the numbers of the examples that these rows make.
  virtual std::vector<uint32_t> examples_in(const Dataset& /*table*/, std::span<const uint32_t> rows) const {
    return {rows.begin(), rows.end()};
  }
  // Adds the length of each of an example's sequences to `lengths`.
  virtual void add_lengths(const Dataset& table, uint32_t example, std::vector<int32_t>& lengths) const;
  virtual bool is_regression() const { return false; }
  // Refuses settings that do not suit the task.
  virtual NamedLoss loss(const LossSettings& settings) const;
  // Gives the targets and weights of each step of a fold.
  virtual std::unique_ptr<StepSource> steps(const LossSettings& settings, const FoldStart& fold) const;
  // Returns the memory that the unfinished steps take, when each has so many rows and tokens.
  virtual size_t step_bytes(size_t rows, size_t tokens) const;
  // Refuses tables that it cannot learn from, or a model that would not survive an export in `dtype`. The first table
  // is --train.
  virtual void check(std::span<const Dataset* const> /*tables*/, DType /*dtype*/) const {}
  // Warns of what in the labels is likely to spoil the run. Each warning has its remedy on a second line.
  virtual std::vector<std::string> warnings(const SplitTargets& /*targets*/) const { return {}; }
  virtual OutputStart output_start(const FoldStart& /*fold*/) const { return {}; }
  // Whether the model's config says that it is trained for these labels already. No weight file is opened.
  virtual bool is_learnt_by(const ModelFolder& /*folder*/, const Targets& /*targets*/) const { return false; }
  // Tells the user what becomes of the output layer in the model's files.
  virtual void report_output_layer(const FoldStart& /*fold*/, Observer& /*observer*/) const {}

  // Evaluation.
  virtual void predict_held_out(Learner& learner, std::span<const Example> rows, std::span<float> logits) const {
    learner.predict(rows, logits);
  }
  // Computes the metrics that the rows define. Rows that a model has trained on are left out.
  Metrics score(ScoredRows set) const;
  // Computes only that one, and gives NaN if the rows leave it undefined.
  double score(ScoredRows set, const std::string& metric) const;
  // Computes the metrics of each category. `categories` covers all the rows of the table.
  MetricsByValue score_by(const ScoredRows& set, const Categories& categories) const;
  // These two give the metrics of each target, if the task has such, and the memory that those take.
  virtual MetricsByValue score_by_target(const ScoredRows& /*set*/) const { return {}; }
  virtual size_t bytes_of_scores_by_target() const { return 0; }
  // Checks --metric, and gives the task's own if that is empty.
  virtual std::string chosen_metric(const std::string& name, const Targets& targets) const;
  // Whether these rows' labels differ enough to show that the predictions are a constant.
  virtual bool can_show_collapse(const Targets& /*targets*/, std::span<const uint32_t> /*rows*/) const { return false; }

  // Whether a linear model of a row's n-grams can do the task.
  virtual bool has_baseline() const { return false; }

  // Tables of predictions. A task whose columns have no names writes none.
  virtual PredictionColumns columns(const PredictionFormat& /*format*/) const { return {}; }
  bool writes_predictions() const { return !columns({}).names.empty(); }
  // Refuses a sample whose columns it cannot fill. `id_name` is the id column of the table that is predicted.
  virtual Sample read_sample(const SubmissionSettings& settings, std::string_view id_name) const;

  // The report. A row whose loss is NaN is not listed among the worst.
  virtual std::string charts(const ScoredRows& /*set*/) const { return ""; }
  virtual double loss_of_row(const ScoredRows& /*set*/, size_t /*row*/) const { return NAN; }
  virtual RowComparison compare(const ScoredRows& /*set*/, size_t /*row*/) const { return {}; }
  // A tagger shows the text itself, with the entities marked.
  virtual RowComparison compare_words(const ScoredRows& /*set*/, size_t /*row*/, const TaggedText& /*text*/) const {
    return {};
  }

  // The export.
  // Returns the keys that the task adds to the model's `config.json`.
  virtual Json::Object config_entries(const ModelRecord& /*record*/) const { return {}; }
  virtual std::string model_card(const CardFacts& /*facts*/) const { return ""; }
  // Whether the exported tokenizer is to cut texts as the run did.
  virtual bool exports_length() const { return true; }

 private:
  // A metric that is undefined may be NaN.
  virtual Metrics metrics(const ScoredRows& /*set*/) const { return {}; }
};

}  // namespace tightfit
