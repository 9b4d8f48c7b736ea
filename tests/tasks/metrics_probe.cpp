// Scores many cases in one process, for tests/python/metrics/test_metric_properties.py. Each line of standard input is
// a case as JSON, and each line of standard output is its metrics with the names that --metric would take.
#include <iostream>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "data/splits/split.h"
#include "tasks/registry.h"

namespace tightfit {
namespace {

Json json_of(const Metrics& metrics) { return Json::Object(metrics.begin(), metrics.end()); }

Json accepted(const std::vector<std::string>& names, const Targets& targets) {
  Json::Array found;
  for (const std::string& name : names) {
    try {
      found.emplace_back(task_for(targets.scheme())->chosen_metric(name, targets));
    } catch (const InputError&) {
      continue;
    }
  }
  return found;
}

Json score(const JsonFields& given) {
  LabelCells labels{.file = "case", .columns = given.strings("columns")};
  for (const std::string& cell : given.strings("labels")) labels.cells.push_back(cell);
  labels.lines.resize(labels.cells.size() / labels.columns.size());
  Targets targets({task_named(given.text("task", "")).value(), labels.columns, given.strings("classes")});
  targets.append(labels);

  std::vector<float> logits;
  for (const std::string& logit : given.strings("logits")) logits.push_back(std::stof(logit));
  StringList by;
  for (const std::string& value : given.strings("by")) by.push_back(value);
  Categories categories("case");
  categories.append(by);

  const std::vector<uint32_t> rows = all_rows(targets.rows());
  const std::shared_ptr<const Task> task = task_for(targets.scheme());
  const Outputs outputs = {{rows.size(), task->width()}, logits};
  Json by_value = Json::Object{};
  for (const auto& [value, metrics] : task->score_by({targets, rows, outputs}, categories))
    by_value.set(value, json_of(metrics));
  return Json::Object{{"metrics", json_of(task->score({targets, rows, outputs}))},
                      {"by", by_value},
                      {"accepted", accepted(given.strings("names"), targets)}};
}

}  // namespace
}  // namespace tightfit

int main() {
  for (std::string line; std::getline(std::cin, line);)
    std::cout << tightfit::score({tightfit::Json::parse(line, "case"), "case"}).dump() << '\n';
}
