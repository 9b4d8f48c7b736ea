#include "tasks/task.h"

#include <algorithm>

#include "base/error.h"
#include "base/sizes.h"
#include "data/splits/split.h"
#include "metrics/blend.h"

namespace tightfit {

RowStarts Task::starts_of(const Dataset& table, std::span<const uint32_t> rows) const {
  RowStarts starts;
  for (const uint32_t row : rows) starts.add_row(outputs_of_row(table.words.count(row)));
  return starts;
}

size_t Task::bytes_of_words(size_t words_of_call, size_t words_of_row) const {
  // This covers a word's token, its place and its range in the text, as they are held while they grow.
  constexpr size_t kBytesPerWord = 48;
  if (!tags_words()) return 0;
  return words_of_call * (width() * sizeof(float) + kBytesPerWord) +
         words_of_row * (kBytesPerWord + 3 * width() * sizeof(float)) + Blend::bytes(words_of_row * width());
}

void Task::add_lengths(const Dataset& table, uint32_t example, std::vector<int32_t>& lengths) const {
  if (const size_t first = table.tokens.first_sequence(example); table.tokens.forms() == 2)
    return lengths.push_back(std::max(table.tokens.sequence(first).length, table.tokens.sequence(first + 1).length));
  for (size_t number = table.tokens.first_sequence(example); number < table.tokens.first_sequence(example + 1);
       ++number) {
    if (const int32_t length = table.tokens.sequence(number).length; length > 0) lengths.push_back(length);
  }
}

void Task::write_scores(std::span<const float> logits, std::span<float> scores) const {
  const OutputActivation kind = activation();
  const double normaliser = kind == OutputActivation::softmax ? log_sum_exp(logits) : 0;
  std::ranges::transform(logits, scores.begin(),
                         [&](double logit) { return static_cast<float>(score_of(kind, logit, normaliser)); });
}

NamedLoss Task::loss(const LossSettings& /*settings*/) const { fail("training: {} have no loss.", description()); }

std::unique_ptr<StepSource> Task::steps(const LossSettings& /*settings*/, const FoldStart& /*fold*/) const {
  fail("training: {} have no targets.", description());
}

size_t Task::step_bytes(size_t rows, size_t tokens) const {
  // This covers a row's `Example` and its positions in a batch.
  constexpr size_t kBytesPerRow = 512;
  // Two steps may be unfinished. A row has its targets as given and as the loss takes them, and their weights.
  return 2 * kGrowthFactor * (tokens + 3 * rows * width()) * sizeof(float) + rows * kBytesPerRow;
}

Metrics Task::score(ScoredRows set) const {
  std::vector<uint32_t> scored;
  if (!set.targets.scores_every_row()) {
    for (size_t row = 0; row < set.height(); ++row) {
      if (set.targets.is_scored(set.rows[set.place(row)])) scored.push_back(static_cast<uint32_t>(set.place(row)));
    }
    if (scored.empty()) return {};
    set.places = scored;
  }
  Metrics found = metrics(set);
  std::erase_if(found, [](const auto& metric) { return std::isnan(metric.second); });
  return found;
}

double Task::score(ScoredRows set, const std::string& metric) const {
  set.only_metric = metric;
  const Metrics found = score(set);
  return found.contains(metric) ? found.at(metric) : NAN;
}

MetricsByValue Task::score_by(const ScoredRows& set, const Categories& categories) const {
  const auto category_at = [&](uint32_t place) { return categories.of_row(set.rows[place]); };
  std::vector<uint32_t> places = all_rows(set.rows.size());
  std::ranges::stable_sort(places, {}, category_at);
  MetricsByValue by_value;
  for (const auto& [value, number] : categories.numbers()) {
    const auto own = std::ranges::equal_range(places, number, {}, category_at);
    if (!own.empty()) by_value[value] = score({set.targets, set.rows, set.outputs, {own.begin(), own.end()}});
  }
  return by_value;
}

std::string Task::chosen_metric(const std::string& /*name*/, const Targets& /*targets*/) const {
  fail("training: {} have no metrics.", description());
}

Sample Task::read_sample(const SubmissionSettings& /*settings*/, std::string_view /*id_name*/) const {
  refuse("--sample-submission: does not apply to {}.\nLeave it out.", description());
}

}  // namespace tightfit
