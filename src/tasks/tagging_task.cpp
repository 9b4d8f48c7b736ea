// Implements tagging, in which each word of a row has one tag, and the tags mark entities.

#include <algorithm>
#include <numeric>

#include "charts/html.h"
#include "metrics/entities.h"
#include "tasks/entity_columns.h"
#include "tasks/labelled_task.h"
#include "tasks/registry.h"
#include "tasks/window_steps.h"

namespace tightfit {
namespace {

// Shows the words from `first` up to `end`, with `entities` marked. One that is not among `others` is marked as wrong.
std::string marked_text(const TaggedText& text, size_t first, size_t end, std::span<const Entity> entities,
                        std::span<const Entity> others, const TagSet& tags) {
  constexpr size_t kMostBytes = 2000;
  uint32_t shown = text.words[first].start;
  const auto up_to = [&](uint32_t byte) {
    const uint32_t start = std::exchange(shown, std::max(shown, byte));
    return escaped(std::string_view(text.text).substr(start, shown - start), kMostBytes);
  };
  std::string html = first > 0 ? "&hellip; " : "";
  for (const Entity& entity : entities) {
    if (entity.end <= first || entity.first >= end) continue;
    html += up_to(text.words[entity.first].start);
    const std::string inside = up_to(text.words[std::min(entity.end, end) - 1].end) + ' ' +
                               element("small", escaped(tags.types()[entity.type]));
    html += element("mark", inside, std::ranges::binary_search(others, entity) ? "" : "wrong");
  }
  html += up_to(text.words[end - 1].end);
  return fmt::format(R"(<div dir="auto">{}{}</div>)", html, end < text.words.size() ? " &hellip;" : "");
}

class TaggingTask final : public LabelledTask {
 public:
  using LabelledTask::LabelledTask;

  TaskHead head() const override { return {.outputs = static_cast<int64_t>(width()), .scored = Scored::tokens}; }
  OutputActivation activation() const override { return OutputActivation::softmax; }

  std::string_view example_noun() const override { return "window"; }

  std::vector<uint32_t> examples_in(const Dataset& table, std::span<const uint32_t> rows) const override {
    std::vector<uint32_t> windows;
    for (const uint32_t row : rows) {
      for (size_t window = table.tokens.first_sequence(row); window < table.tokens.first_sequence(row + 1); ++window)
        windows.push_back(static_cast<uint32_t>(window));
    }
    return windows;
  }

  void add_lengths(const Dataset& table, uint32_t example, std::vector<int32_t>& lengths) const override {
    lengths.push_back(table.tokens.sequence(example).length);
  }

  std::unique_ptr<StepSource> steps(const LossSettings& settings, const FoldStart& fold) const override {
    return std::make_unique<WindowSteps>(loss(settings).kind, settings, fold.train, fold.rows);
  }

  // Each token may be a word, which has a place, a target for each tag, and their weights.
  size_t step_bytes(size_t rows, size_t tokens) const override {
    return Task::step_bytes(rows, tokens * (2 + 2 * width()));
  }

  std::vector<std::string> warnings(const SplitTargets& /*targets*/) const override { return {}; }
  bool can_show_collapse(const Targets& /*targets*/, std::span<const uint32_t> /*rows*/) const override {
    return false;
  }
  bool has_baseline() const override { return false; }

  MetricsByValue score_by_target(const ScoredRows& set) const override { return entity_metrics(set).by_type; }
  size_t bytes_of_scores_by_target() const override { return width() * kBytesOfMetrics; }

  std::string chosen_metric(const std::string& name, const Targets& targets) const override {
    const std::optional<double> beta = beta_of(name);
    return beta ? name_of_f_score(*beta) : LabelledTask::chosen_metric(name, targets);
  }

  PredictionColumns columns(const PredictionFormat& format) const override {
    return entity_columns(labels().classes, format.kind);
  }

  Sample read_sample(const SubmissionSettings& /*settings*/, std::string_view /*id_name*/) const override {
    refuse(
        "--sample-submission: does not apply to tagging, since each competition writes entities in its own way.\nLeave "
        "it out, and reshape the table of entities.");
  }

  // It is the sum over the words, so that a short row with one doubtful word does not come first.
  double loss_of_row(const ScoredRows& set, size_t row) const override {
    WordScores scores;
    scores.add(width(), set.logits(row), set.targets.words_of(set.rows[set.place(row)]));
    return scores.words > 0 ? scores.loss : NAN;
  }

  // A long text is shown from shortly before its first mistake.
  RowComparison compare_words(const ScoredRows& set, size_t row, const TaggedText& text) const override {
    constexpr size_t kWordsShown = 80;
    constexpr size_t kWordsBefore = 10;
    const TagSet tags(labels().classes);
    const std::span<const WordTag> truth = set.targets.words_of(set.rows[set.place(row)]);
    const std::vector<Entity> actual = true_entities(tags, truth);
    const std::vector<Entity> predicted = predicted_entities(tags, set.logits(row), truth);
    std::vector<Entity> mistakes;
    std::ranges::set_symmetric_difference(actual, predicted, std::back_inserter(mistakes));
    const size_t mistake = mistakes.empty() ? 0 : mistakes.front().first;
    const size_t end = std::min(truth.size(), mistake - std::min(mistake, kWordsBefore) + kWordsShown);
    const size_t first = end - std::min(end, kWordsShown);
    return {marked_text(text, first, end, actual, predicted, tags),
            marked_text(text, first, end, predicted, actual, tags)};
  }

  std::string model_card(const CardFacts& facts) const override { return tagger_card(facts); }

 private:
  std::vector<NamedLoss> losses() const override { return softmax_losses(); }
  std::vector<std::string> metric_names(const Targets& /*targets*/) const override {
    return {"f1", "precision", "recall", "accuracy", "loss", "f0.5", "f2", "f5"};
  }
  Metrics metrics(const ScoredRows& set) const override { return entity_metrics(set).overall; }
};

}  // namespace

std::shared_ptr<const Task> tagging_task(const LabelScheme& labels) { return std::make_shared<TaggingTask>(labels); }

}  // namespace tightfit
