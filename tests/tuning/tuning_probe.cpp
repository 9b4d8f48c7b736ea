// Tunes many cases in one process, for tests/python/tuning. Each line of standard input is a case as JSON, with the
// logits of one run or of several. Each line of standard output has what was fitted, and its honest score.
#include <iostream>
#include <string>
#include <vector>

#include "base/digest.h"
#include "base/json.h"
#include "data/splits/split.h"
#include "tasks/registry.h"
#include "tuning/blend_weights.h"
#include "tuning/decision_tuning.h"
#include "tuning/parts.h"

namespace tightfit {
namespace {

std::vector<float> floats_in(const Json& list) {
  std::vector<float> values;
  for (const Json& item : *list.get_if<Json::Array>())
    values.push_back(item.is_null() ? NAN : static_cast<float>(*item.get_if<double>()));
  return values;
}

Json tune(const JsonFields& given) {
  LabelScheme scheme = {task_named(given.text("task", "")).value(), given.strings("columns"), given.strings("classes")};
  if (given.flag("graded", false)) scheme.grades.resize(scheme.outputs());
  Targets targets(scheme);
  for (const Json& row : given.list("labels")) targets.append_row(floats_in(row));
  const std::shared_ptr<const Task> task = task_for(scheme);
  const std::vector<uint32_t> rows = all_rows(targets.rows());
  std::vector<uint64_t> keys(rows.size());
  for (const uint32_t& row : rows) keys[row] = in_part(digest_of_bytes(std::as_bytes(std::span(&row, 1))), row);
  std::vector<Outputs> runs;
  for (const Json& logits : given.list("runs")) runs.push_back({{rows.size(), task->width()}, floats_in(logits)});

  const std::string metric = given.text("metric", "");
  const ScoredRows set = {targets, rows, runs.front()};
  if (runs.size() > 1) {
    const FittedBlend blend = fit_blend({*task, set, keys, runs}, metric);
    return Json::Object{{"weights", Json::Array(blend.weights.begin(), blend.weights.end())},
                        {"honest", blend.decisions ? blend.decisions->tuned
                                                   : task->score({targets, rows, blend.honest_logits}, metric)}};
  }
  const Decisions decisions = fit_decisions(set, metric);
  Json::Array points;
  for (size_t output = 0; output < decisions.outputs(); ++output)
    points.emplace_back(Json::Array(decisions.cuts(output).points.begin(), decisions.cuts(output).points.end()));
  const DecisionResult result = tune_decisions(*task, set, keys, metric).value();
  return Json::Object{{"points", points},
                      {"fitted", score_of_decisions(*task, set, decisions, metric)},
                      {"honest", result.tuned},
                      {"plain", result.plain},
                      {"used", result.used}};
}

}  // namespace
}  // namespace tightfit

int main() {
  for (std::string line; std::getline(std::cin, line);)
    std::cout << tightfit::tune({tightfit::Json::parse(line, "case"), "case"}).dump() << '\n';
}
