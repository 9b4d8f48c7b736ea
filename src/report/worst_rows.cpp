#include "report/worst_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/wording.h"
#include "metrics/scores.h"
#include "report/html.h"
#include "report/row_texts.h"

namespace tightfit {
namespace {

constexpr size_t kRowsShown = 20;
constexpr size_t kTargetsShown = 3;
constexpr size_t kTextBytes = 500;

struct Ranked {
  size_t index;
  double loss;
};

// Keeps the `most` highest losses, in falling order. NaN has no rank.
void rank(std::vector<Ranked>& worst, Ranked one, size_t most) {
  if (std::isnan(one.loss) || (worst.size() == most && one.loss <= worst.back().loss)) return;
  worst.insert(std::ranges::upper_bound(worst, one.loss, std::greater{}, &Ranked::loss), one);
  if (worst.size() > most) worst.pop_back();
}

// For any task but multiclass.
double loss_of_output(const HeldOutRows& set, size_t index, size_t output) {
  const double target = set.target(index, output);
  const double logit = set.logits_of(index)[output];
  if (set.scheme().task == Task::regression) return (logit - target) * (logit - target);
  return yes_or_no_loss(logit, target);
}

double loss_of_row(const HeldOutRows& set, size_t index) {
  const std::span<const float> logits = set.logits_of(index);
  double sum = 0;
  if (set.scheme().task == Task::multiclass) {
    const double normaliser = log_sum_exp(logits);
    for (size_t output = 0; output < logits.size(); ++output) {
      sum += set.target(index, output) * (normaliser - logits[output]);
    }
    return sum;
  }
  double labels = 0;
  for (size_t output = 0; output < logits.size(); ++output) {
    if (std::isnan(set.target(index, output))) continue;
    sum += loss_of_output(set, index, output);
    ++labels;
  }
  return labels > 0 ? sum / labels : NAN;
}

struct Comparison {
  std::string label;
  std::string prediction;
};

Comparison compare_classes(const HeldOutRows& set, size_t index, std::span<const float> scores) {
  const bool binary = set.scheme().task == Task::binary;
  const auto share_of = [](size_t one, double positive) { return one == 1 ? positive : 1 - positive; };
  const size_t actual = set.true_class(index);
  const size_t predicted = set.predicted_class(index);
  const double target = binary ? share_of(actual, set.target(index, 0)) : set.target(index, actual);
  const double score = binary ? share_of(predicted, scores[0]) : scores[predicted];
  const auto percent = [](double share) { return ' ' + element("small", fmt::format("({:.1f}%)", 100 * share)); };
  const std::vector<std::string>& classes = set.scheme().classes;
  return {escaped(classes[actual]) + (target < 1 ? percent(target) : ""),
          element("span", escaped(classes[predicted]), predicted == actual ? "" : "wrong") + percent(score)};
}

// Of several targets, those that it got most wrong.
Comparison compare_values(const HeldOutRows& set, size_t index, std::span<const float> scores) {
  std::vector<Ranked> worst;
  for (size_t output = 0; output < scores.size(); ++output) {
    rank(worst, {output, loss_of_output(set, index, output)}, kTargetsShown);
  }
  std::ranges::sort(worst, {}, &Ranked::index);
  Comparison comparison;
  for (const Ranked& one : worst) {
    const std::string name = scores.size() > 1 ? element("small", escaped(set.scheme().columns[one.index])) + ' ' : "";
    comparison.label += element("div", fmt::format("{}{:.6g}", name, set.label(index, one.index)));
    comparison.prediction += element("div", shown_number(scores[one.index]));
  }
  return comparison;
}

Comparison compare(const HeldOutRows& set, size_t index) {
  const Task task = set.scheme().task;
  std::vector<float> scores(set.targets.outputs());
  scores_from_logits(set.scheme(), set.logits_of(index), scores);
  return task == Task::binary || task == Task::multiclass ? compare_classes(set, index, scores)
                                                          : compare_values(set, index, scores);
}

std::string text_cell(std::span<const std::string> parts) {
  std::string cell;
  for (const std::string& part : parts) cell += fmt::format(R"(<div dir="auto">{}</div>)", escaped(part, kTextBytes));
  return cell;
}

}  // namespace

std::string worst_rows_table(const HeldOutRows& set, const TrainingData& data,
                             std::chrono::system_clock::time_point read_at) {
  std::vector<Ranked> worst;
  for (size_t index = 0; index < set.rows.size(); ++index) rank(worst, {index, loss_of_row(set, index)}, kRowsShown);
  if (worst.empty()) return "";
  std::vector<uint32_t> rows(worst.size());
  std::ranges::transform(worst, rows.begin(), [&](const Ranked& one) { return set.rows[one.index]; });
  const Dataset& table = data.held_out_table();
  // One byte more shows that a text goes on.
  const RowTexts texts = read_texts_again(table, rows, kTextBytes + 1, read_at);

  std::vector<HtmlTable::Column> columns = {{escaped(table.id_name), "name"}};
  if (data.cross_validates) columns.push_back({"fold"});
  columns.insert(columns.end(), {{"label", "value"}, {"prediction", "value"}, {"loss"}});
  if (texts.obstacle.empty()) columns.push_back({"text", "text"});
  HtmlTable sheet(std::move(columns));
  for (const Ranked& one : worst) {
    const uint32_t row = set.rows[one.index];
    const Comparison comparison = compare(set, one.index);
    std::vector<std::string> cells = {escaped(table.ids[row])};
    if (data.cross_validates) cells.push_back(std::to_string(data.folds.of_row[row]));
    cells.insert(cells.end(), {comparison.label, comparison.prediction, shown_number(one.loss)});
    if (texts.obstacle.empty()) cells.push_back(text_cell(texts.of_row.at(row)));
    sheet.add_row(cells);
  }
  std::string lead = fmt::format("The {} of {} with the highest loss. Look here for wrong labels.", worst.size(),
                                 counted(std::ssize(set.rows), "row"));
  if (const LabelTransform transform = set.scheme().transform; transform != LabelTransform::none)
    lead +=
        fmt::format(" Labels and predictions are in their own unit, and the loss is of their {}.", name_of(transform));
  if (!texts.obstacle.empty()) lead += fmt::format(" Their text is not shown, because {}.", texts.obstacle);
  return remark(lead) + sheet.html();
}

}  // namespace tightfit
