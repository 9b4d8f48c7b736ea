#include "tasks/labelled_task.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.h"
#include "base/wording.h"
#include "charts/html.h"
#include "data/splits/split.h"
#include "metrics/collapse.h"
#include "outputs/table_writer.h"
#include "tasks/label_submission.h"
#include "tasks/labelled_steps.h"
#include "tasks/missing_classes.h"
#include "tasks/output_layer.h"

namespace tightfit {

std::string decided_cell(const LabelScheme& labels, size_t output, std::span<const float> logits,
                         std::span<const float> scores, double threshold, const Decisions* decisions) {
  if (decisions != nullptr) return fmt::format("{}", decisions->grade(logits, output));
  if (!labels.are_amounts()) return scores[output] >= threshold ? "1" : "0";
  const auto [lowest, highest] = labels.grades[output];
  // Adding 0 turns -0 into 0.
  return fmt::format("{}", std::max(lowest, std::min<double>(highest, std::nearbyint(scores[output]))) + 0.0);
}

std::vector<NamedLoss> LabelledTask::losses() const {
  return {{"bce", LossKind::binary_cross_entropy}, {"focal", LossKind::binary_focal}};
}

NamedLoss LabelledTask::loss(const LossSettings& settings) const {
  const std::vector<NamedLoss> known = losses();
  const auto found = settings.name.empty() ? known.begin() : std::ranges::find(known, settings.name, &NamedLoss::name);
  if (found != known.end()) return *found;
  std::vector<std::string_view> names(known.size());
  std::ranges::transform(known, names.begin(), &NamedLoss::name);
  refuse("--loss: {} does not suit a {} task.\nPass --loss {}, or the --task that you meant.", settings.name, name(),
         fmt::join(names, " or "));
}

std::unique_ptr<StepSource> LabelledTask::steps(const LossSettings& settings, const FoldStart& fold) const {
  return std::make_unique<LabelledSteps>(loss(settings).kind, settings, fold.train, fold.rows);
}

std::vector<std::string> LabelledTask::warnings(const SplitTargets& targets) const {
  return warnings_of_missing_classes(targets);
}

OutputStart LabelledTask::output_start(const FoldStart& fold) const { return kept_outputs(fold, labels_); }

bool LabelledTask::is_learnt_by(const ModelFolder& folder, const Targets& targets) const {
  return has_every_output(folder, targets);
}

void LabelledTask::report_output_layer(const FoldStart& fold, Observer& observer) const {
  const std::string fate = fate_of_output_layer(fold, *this);
  if (!fate.empty()) observer.fact("output", "the output layer is " + fate);
}

std::vector<std::string> LabelledTask::metric_names(const Targets& /*targets*/) const {
  if (width() == 1) return {"auc", "accuracy", "average_precision", "mcc", "loss", "f1", "qwk"};
  return {"auc", "accuracy", "average_precision", "mcc", "loss", "f1_macro", "f1_micro"};
}

std::string LabelledTask::chosen_metric(const std::string& name, const Targets& targets) const {
  const std::vector<std::string> names = metric_names(targets);
  if (name.empty()) return names.front();
  if (std::ranges::count(names, name) > 0) return name;
  // The user may have written f1 for f1_macro, or roc_auc for auc.
  const std::string word = ascii_lowercase(name);
  const auto akin = std::ranges::find_if(names, [&](const std::string& known) {
    return known == word || known.starts_with(word) || word.starts_with(known + '_') || word.ends_with('_' + known);
  });
  const std::string guess = akin != names.end() ? *akin : closest_word(word, names);
  refuse("--metric: this {} task has no {}. It has {}.\n{}", this->name(), in_quotes(name), fmt::join(names, ", "),
         guess.empty() ? "Pass one of them." : fmt::format("Did you mean --metric {}?", guess));
}

bool LabelledTask::can_show_collapse(const Targets& targets, std::span<const uint32_t> rows) const {
  return labels_differ(targets, rows);
}

PredictionColumns LabelledTask::columns(const PredictionFormat& format) const {
  return {labels_.columns, [this, format, scores = std::vector<float>(width())](std::span<const float> logits,
                                                                                TableWriter& table) mutable {
            write_scores(logits, scores);
            for (size_t i = 0; i < logits.size(); ++i) {
              if (format.kind == PredictionFormat::Kind::predicted_class) {
                table.cell(decided_cell(labels_, i, logits, scores, format.threshold, format.decisions.get()));
              } else {
                table.number(format.kind == PredictionFormat::Kind::logit ? logits[i] : scores[i]);
              }
            }
          }};
}

Sample LabelledTask::read_sample(const SubmissionSettings& settings, std::string_view id_name) const {
  return read_sample_of_labels(*this, settings, id_name);
}

double LabelledTask::loss_of_row(const ScoredRows& set, size_t row) const {
  double sum = 0;
  double count = 0;
  for (size_t output = 0; output < set.width(); ++output) {
    if (std::isnan(set.target(row, output))) continue;
    sum += loss_of_output(set.logit(row, output), set.target(row, output));
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

// If there are several targets, it shows those that the model got most wrong.
RowComparison LabelledTask::compare(const ScoredRows& set, size_t row) const {
  constexpr size_t kTargetsShown = 3;
  const auto loss_of = [&](uint32_t output) { return loss_of_output(set.logit(row, output), set.target(row, output)); };
  std::vector<uint32_t> worst = all_rows(set.width());
  std::erase_if(worst, [&](uint32_t output) { return std::isnan(loss_of(output)); });
  std::ranges::stable_sort(worst, std::greater{}, loss_of);
  worst.resize(std::min(worst.size(), kTargetsShown));
  std::ranges::sort(worst);

  std::vector<float> scores(set.width());
  write_scores(set.logits(row), scores);
  RowComparison comparison;
  for (const uint32_t output : worst) {
    const std::string column = scores.size() > 1 ? element("small", escaped(labels_.columns[output])) + ' ' : "";
    comparison.label += element("div", fmt::format("{}{:.6g}", column, set.label(row, output)));
    comparison.prediction +=
        element("div", labels_.are_amounts() ? shown_number(scores[output]) : fmt::format("{:.4f}", scores[output]));
  }
  return comparison;
}

RowComparison LabelledTask::compare_classes(const ScoredRows& set, size_t row, double target, double score) const {
  const size_t actual = set.true_class(row);
  const size_t predicted = set.predicted_class(row);
  const auto percent = [](double share) { return ' ' + element("small", fmt::format("({:.1f}%)", 100 * share)); };
  return {escaped(labels_.classes[actual]) + (target < 1 ? percent(target) : ""),
          element("span", escaped(labels_.classes[predicted]), predicted == actual ? "" : "wrong") + percent(score)};
}

}  // namespace tightfit
