#include "report/worst_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "base/wording.h"
#include "charts/html.h"
#include "data/labels/label_transform.h"
#include "report/row_texts.h"
#include "tasks/task.h"

namespace tightfit {
namespace {

constexpr size_t kRowsShown = 20;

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

std::string text_cell(std::span<const std::string> parts) {
  std::string cell;
  for (const std::string& part : parts) cell += fmt::format(R"(<div dir="auto">{}</div>)", escaped(part, kTextBytes));
  return cell;
}

}  // namespace

std::string worst_rows_table(const ScoredRows& set, const TrainingData& data,
                             std::chrono::system_clock::time_point read_at) {
  std::vector<Ranked> worst;
  for (size_t index = 0; index < set.rows.size(); ++index)
    rank(worst, {index, data.task->loss_of_row(set, index)}, kRowsShown);
  if (worst.empty()) return "";
  std::vector<uint32_t> rows(worst.size());
  std::ranges::transform(worst, rows.begin(), [&](const Ranked& one) { return set.rows[one.index]; });
  const Dataset& table = data.held_out_table();
  // One byte more shows that a text goes on.
  const bool marks_words = data.task->tags_words();
  const RowTexts texts = marks_words ? RowTexts() : read_texts_again(table, rows, kTextBytes + 1, read_at);
  const bool has_texts = !marks_words && texts.obstacle.empty();
  const std::string style = marks_words ? "marked" : "value";

  std::vector<HtmlTable::Column> columns = {{escaped(table.id_name), "name"}};
  if (data.cross_validates) columns.push_back({"fold"});
  columns.insert(columns.end(), {{"label", style}, {"prediction", style}, {"loss"}});
  if (has_texts) columns.push_back({"text", "text"});
  HtmlTable sheet(std::move(columns));
  std::vector<double> losses(worst.size());
  std::ranges::transform(worst, losses.begin(), &Ranked::loss);
  const FigureFormat format(losses);
  for (const Ranked& one : worst) {
    const uint32_t row = set.rows[one.index];
    const RowComparison comparison = marks_words ? data.task->compare_words(set, one.index, table.words.text(row))
                                                 : data.task->compare(set, one.index);
    std::vector<std::string> cells = {escaped(table.ids[row])};
    if (data.cross_validates) cells.push_back(std::to_string(data.folds.of_row[row]));
    cells.insert(cells.end(), {comparison.label, comparison.prediction, shown_number(one.loss, format)});
    if (has_texts) cells.push_back(text_cell(texts.of_row.at(row)));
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
