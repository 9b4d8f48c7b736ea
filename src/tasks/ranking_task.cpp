// Implements ranking. A row is a candidate with a grade, and a softmax compares the scores of a group's candidates.

#include <algorithm>
#include <array>
#include <cmath>

#include <utility>
#include "base/error.h"
#include "data/tables/table_reader.h"
#include "metrics/ranking.h"
#include "tasks/labelled_task.h"
#include "tasks/registry.h"

namespace tightfit {
namespace {

// Makes one example of each group, with a sequence for each candidate that has a label.
class GroupSteps final : public StepSource {
 public:
  GroupSteps(const Dataset& data, double smoothing) : data_(&data), smoothing_(smoothing) {}

  std::span<const Example> examples(std::span<const uint32_t> groups, int64_t /*epoch*/) override {
    Buffer& buffer = buffers_.at(calls_++ % 2);
    const auto clear = [](auto&... lists) { (lists.clear(), ...); };
    clear(buffer.ids, buffer.sequences, buffer.targets, buffer.ends, buffer.examples);
    for (const uint32_t group : groups) add_group(group, buffer);
    // The lists have stopped moving.
    std::pair<size_t, size_t> start;
    for (size_t i = 0; i < groups.size(); start = buffer.ends[i++]) {
      const auto [tokens, candidates] = buffer.ends[i];
      Example& example = buffer.examples[i];
      example.ids = std::span(buffer.ids).first(tokens).subspan(start.first);
      example.sequences = std::span(buffer.sequences).first(candidates).subspan(start.second);
      example.targets = std::span(buffer.targets).first(candidates).subspan(start.second);
    }
    return buffer.examples;
  }

  // Equal logits give each candidate the same probability.
  std::optional<double> prior_loss(std::span<const Example> step) const override {
    double loss = 0;
    double weight = 0;
    for (const Example& group : step) {
      loss += group.weight * std::log(static_cast<double>(group.sequences.size()));
      weight += group.weight;
    }
    return weight > 0 ? std::optional(loss / weight) : std::nullopt;
  }

  std::span<const float> prior_logits() const override { return kNoOffset; }

 private:
  static constexpr std::array<float, 1> kNoOffset = {0};

  struct Buffer {
    std::vector<int32_t> ids;
    std::vector<Sequence> sequences;
    std::vector<float> targets;
    std::vector<std::pair<size_t, size_t>> ends;  // of each group's tokens and candidates
    std::vector<Example> examples;
  };

  void add_group(uint32_t group, Buffer& buffer) const {
    const size_t first = buffer.targets.size();
    double grades = 0;
    double weights = 0;
    const std::span<const uint32_t> rows = data_->groups->rows_of(group);
    for (const uint32_t row : rows) {
      if (!data_->targets.has_a_label(row)) continue;
      data_->tokens.read(row, buffer.ids);
      buffer.sequences.push_back(data_->tokens.sequence(row));
      grades += buffer.targets.emplace_back(data_->targets.label(row, 0));
      weights += data_->weights.empty() ? 1 : data_->weights[row];
    }
    const auto count = static_cast<double>(buffer.targets.size() - first);
    for (float& target : std::span(buffer.targets).subspan(first))
      target = static_cast<float>(target / grades * (1 - smoothing_) + smoothing_ / count);
    buffer.ends.emplace_back(buffer.ids.size(), buffer.targets.size());
    buffer.examples.push_back({.number = rows.front(), .weight = static_cast<float>(weights / count)});
  }

  const Dataset* data_;
  double smoothing_;
  std::array<Buffer, 2> buffers_;
  size_t calls_ = 0;
};

class RankingTask final : public LabelledTask {
 public:
  using LabelledTask::LabelledTask;

  TaskHead head() const override { return {.joining = Joining::rivals}; }
  OutputActivation activation() const override { return OutputActivation::identity; }

  std::string_view example_noun() const override { return "group"; }

  std::vector<uint32_t> examples_in(const Dataset& table, std::span<const uint32_t> rows) const override {
    std::vector<uint32_t> groups(rows.size());
    std::ranges::transform(rows, groups.begin(), [&](uint32_t row) { return table.targets.groups()[row]; });
    std::ranges::sort(groups);
    return {groups.begin(), std::ranges::unique(groups).begin()};
  }

  void add_lengths(const Dataset& table, uint32_t example, std::vector<int32_t>& lengths) const override {
    for (const uint32_t row : table.groups->rows_of(example)) {
      if (table.targets.has_a_label(row)) Task::add_lengths(table, row, lengths);
    }
  }

  NamedLoss loss(const LossSettings& settings) const override {
    if (settings.balances_classes) refuse("--class-weight: a ranking has no classes.\nLeave it out.");
    return LabelledTask::loss(settings);
  }

  std::unique_ptr<StepSource> steps(const LossSettings& settings, const FoldStart& fold) const override {
    return std::make_unique<GroupSteps>(fold.train, settings.label_smoothing);
  }

  std::vector<std::string> warnings(const SplitTargets& /*targets*/) const override { return {}; }
  bool can_show_collapse(const Targets& /*targets*/, std::span<const uint32_t> /*rows*/) const override {
    return false;
  }
  bool has_baseline() const override { return false; }

  Sample read_sample(const SubmissionSettings& settings, std::string_view id_name) const override {
    TableReader reader(settings.sample);
    Sample sample{settings.sample, reader.columns()};
    if (sample.columns.size() != 2 || settings.kind) {
      refuse(
          "{}: a ranking fills two columns, and takes no --submit.\nGive a sample with each candidate's id and score, "
          "or with each group and its best candidates' ids.",
          settings.sample.string());
    }
    const std::optional<size_t> group = find_name(sample.columns, labels().group);
    sample.id_column = group.value_or(find_name(sample.columns, id_name).value_or(0));
    while (reader.next()) {
      sample.ids.push_back(reader[sample.id_column]);
      if (group)
        sample.best_of_group = std::max({sample.best_of_group, size_t{1}, spaced_words(reader[1 - *group]).size()});
    }
    sample.contents = group ? fmt::format("the ids of each group's best {}", sample.best_of_group) : "scores";
    sample.write_row = [id_column = sample.id_column](std::string_view id, std::span<const float> logits,
                                                      const Decisions* /*decisions*/, TableWriter& table) {
      for (const size_t column : {0, 1}) column == id_column ? table.copied_cell(id) : table.number(logits.front());
    };
    return sample;
  }

  // A candidate has no loss of its own.
  double loss_of_row(const ScoredRows& /*set*/, size_t /*row*/) const override { return NAN; }

 private:
  std::vector<NamedLoss> losses() const override { return softmax_losses(); }
  std::string_view python_scores() const override { return "{}[:, 0]"; }

  // With graded labels, only this metric tells all the grades apart.
  std::vector<std::string> metric_names(const Targets& /*targets*/) const override {
    std::vector<std::string> names = RankingMetrics::names();
    std::ranges::stable_partition(names, [](const std::string& name) { return name == "ndcg"; });
    return names;
  }

  Metrics metrics(const ScoredRows& set) const override {
    const auto group_of = [&](uint32_t row) { return set.targets.groups()[set.rows[set.place(row)]]; };
    std::vector<uint32_t> rows = all_rows(set.height());
    std::erase_if(rows, [&](uint32_t row) { return std::isnan(set.label(row, 0)); });
    std::ranges::sort(rows, {}, group_of);
    RankingMetrics ranking;
    std::vector<Candidate> group;
    for (size_t i = 0; i < rows.size(); ++i) {
      group.push_back({set.logits(rows[i]).front(), static_cast<float>(set.label(rows[i], 0))});
      if (i + 1 < rows.size() && group_of(rows[i + 1]) == group_of(rows[i])) continue;
      ranking.add(group);
      group.clear();
    }
    return ranking.mean();
  }
};

}  // namespace

std::shared_ptr<const Task> ranking_task(const LabelScheme& labels) { return std::make_shared<RankingTask>(labels); }

}  // namespace tightfit
