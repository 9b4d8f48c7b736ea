#include "run_folder/summary.h"
#include "run_folder/run_folder.h"

namespace tightfit {
namespace {

void set_if_any(Json& summary, std::string_view key, const Metrics& metrics) {
  if (!metrics.empty()) summary.set(key, metrics_json(metrics));
}

void set_if_any(Json& summary, std::string_view key, const MetricsByValue& by_value) {
  Json::Object values;
  for (const auto& [value, metrics] : by_value) values.emplace_back(value, metrics_json(metrics));
  if (!values.empty()) summary.set(key, std::move(values));
}

Metrics read_metrics(const JsonFields& fields) {
  Metrics metrics;
  for (const auto& [name, value] : *fields.json().get_if<Json::Object>()) {
    if (!value.is_null()) metrics[name] = fields.number(name, 0);
  }
  return metrics;
}

MetricsByValue read_metrics_by_value(const JsonFields& fields) {
  MetricsByValue by_value;
  for (const auto& [value, metrics] : *fields.json().get_if<Json::Object>())
    by_value[value] = read_metrics({metrics, fields.place()});
  return by_value;
}

Json lists_json(const std::map<std::string, std::vector<double>>& lists) {
  Json::Object object;
  for (const auto& [name, list] : lists) object.emplace_back(name, Json::Array(list.begin(), list.end()));
  return object;
}

std::map<std::string, std::vector<double>> read_lists(const JsonFields& fields) {
  std::map<std::string, std::vector<double>> lists;
  for (const auto& [name, list] : *fields.json().get_if<Json::Object>()) {
    std::vector<double>& own = lists[name];
    for (const Json& item : fields.list(name))
      own.push_back(JsonFields(Json::Object{{name, item}}, fields.place()).number(name, 0));
  }
  return lists;
}

void set_if_any(Json& summary, const std::optional<DecisionResult>& result) {
  if (!result) return;
  Json decisions = Json::Object{
      {"metric", result->metric}, {"plain", result->plain}, {"tuned", result->tuned}, {"used", result->used}};
  set_if_any(decisions, "thresholds", result->thresholds);
  if (!result->cut_points.empty()) {
    decisions.set("cut_points", lists_json(result->cut_points));
    decisions.set("grades", lists_json(result->grades));
  }
  summary.set("decisions", std::move(decisions));
}

std::optional<DecisionResult> decisions_in(const JsonFields& summary) {
  if (!summary.has("decisions")) return std::nullopt;
  const JsonFields fields = summary.object("decisions");
  return DecisionResult{fields.text("metric", ""),
                        fields.number("plain", 0),
                        fields.number("tuned", 0),
                        fields.flag("used", false),
                        read_metrics(fields.object("thresholds")),
                        read_lists(fields.object("cut_points")),
                        read_lists(fields.object("grades"))};
}

// Writes the fields that a fold's result and a run's have in common.
template <class Result>
Json common_json(const Result& result) {
  Json summary = Json::Object{{"metrics", metrics_json(result.metrics)}};
  set_if_any(summary, "valid_metrics", result.valid_metrics);
  set_if_any(summary, "test_metrics", result.test_metrics);
  summary.set("steps", result.steps);
  summary.set("skipped_steps", result.skipped_steps);
  summary.set("tokens", result.tokens);
  summary.set("train_seconds", result.train_seconds);
  summary.set("peak_host_bytes", result.peak_host_bytes);
  summary.set("compilations", result.compilations);
  summary.set("finished", result.finished);
  summary.set("warnings", list_of(result.warnings));
  return summary;
}

template <class Result>
Result read_common(const JsonFields& fields) {
  return {.metrics = read_metrics(fields.object("metrics")),
          .valid_metrics = read_metrics(fields.object("valid_metrics")),
          .test_metrics = read_metrics(fields.object("test_metrics")),
          .steps = fields.integer("steps", 0),
          .skipped_steps = fields.integer("skipped_steps", 0),
          .tokens = fields.integer("tokens", 0),
          .train_seconds = fields.number("train_seconds", 0),
          .peak_host_bytes = fields.integer("peak_host_bytes", 0),
          .compilations = fields.integer("compilations", 0),
          .finished = fields.flag("finished", false),
          .warnings = fields.strings("warnings")};
}

}  // namespace

Json metrics_json(const Metrics& metrics) { return Json::Object(metrics.begin(), metrics.end()); }

Json fold_json(const FoldResult& result) {
  Json summary = common_json(result);
  summary.set("fold", result.fold);
  summary.set("kept_step", result.kept_step);
  summary.set("collapsed", result.collapsed);
  summary.set("blended", result.blended);
  return summary;
}

FoldResult read_fold_result(const JsonFields& fields) {
  auto result = read_common<FoldResult>(fields);
  result.fold = fields.integer("fold", 0);
  result.kept_step = fields.integer("kept_step", 0);
  result.collapsed = fields.flag("collapsed", false);
  result.blended = fields.flag("blended", true);
  return result;
}

std::string to_json(const TrainResult& result) {
  Json summary = common_json(result);
  if (result.expected_seconds) summary.set("expected_seconds", *result.expected_seconds);
  summary.set("planned_host_bytes", result.planned_host_bytes);
  if (result.peak_device_bytes) summary.set("peak_device_bytes", *result.peak_device_bytes);
  set_if_any(summary, result.decisions);
  summary.set("hidden_metrics", list_of(result.hidden_metrics));
  set_if_any(summary, "baseline_metrics", result.baseline_metrics);
  set_if_any(summary, "constant_metrics", result.constant_metrics);
  set_if_any(summary, "metrics_by", result.metrics_by);
  set_if_any(summary, "valid_metrics_by", result.valid_metrics_by);
  set_if_any(summary, "test_metrics_by", result.test_metrics_by);
  set_if_any(summary, "metrics_by_target", result.metrics_by_target);
  set_if_any(summary, "valid_metrics_by_target", result.valid_metrics_by_target);
  set_if_any(summary, "test_metrics_by_target", result.test_metrics_by_target);
  Json::Array folds;
  for (const FoldResult& fold : result.folds) folds.push_back(fold_json(fold));
  summary.set("folds", std::move(folds));
  return summary.dump(2);
}

TrainResult read_train_result(const JsonFields& fields) {
  auto result = read_common<TrainResult>(fields);
  if (fields.has("expected_seconds")) result.expected_seconds = fields.number("expected_seconds", 0);
  result.planned_host_bytes = fields.integer("planned_host_bytes", 0);
  if (fields.has("peak_device_bytes")) result.peak_device_bytes = fields.integer("peak_device_bytes", 0);
  result.decisions = decisions_in(fields);
  result.baseline_metrics = read_metrics(fields.object("baseline_metrics"));
  result.constant_metrics = read_metrics(fields.object("constant_metrics"));
  result.metrics_by = read_metrics_by_value(fields.object("metrics_by"));
  result.valid_metrics_by = read_metrics_by_value(fields.object("valid_metrics_by"));
  result.test_metrics_by = read_metrics_by_value(fields.object("test_metrics_by"));
  result.metrics_by_target = read_metrics_by_value(fields.object("metrics_by_target"));
  result.valid_metrics_by_target = read_metrics_by_value(fields.object("valid_metrics_by_target"));
  result.test_metrics_by_target = read_metrics_by_value(fields.object("test_metrics_by_target"));
  for (const Json& fold : fields.list("folds")) result.folds.push_back(read_fold_result({fold, fields.place()}));
  return result;
}

std::optional<DecisionResult> stored_decisions(const Path& folder) {
  const std::optional<Path> run = run_holding(folder);
  return run && is_present(RunFolder(*run).summary()) ? decisions_in(JsonFields::load(RunFolder(*run).summary()))
                                                      : std::nullopt;
}

std::string to_json(const BlendResult& result) {
  Json::Array runs;
  for (const auto& [name, weight, score, plain_score] : result.runs) {
    Json& run = runs.emplace_back(Json::Object{{"name", name}, {"weight", weight}});
    if (score) run.set("score", *score);
    if (plain_score) run.set("plain_score", *plain_score);
  }
  Json summary = Json::Object{{"runs", std::move(runs)}, {"finished", true}, {"metrics", metrics_json(result.metrics)}};
  if (result.score) summary.set("metric", result.metric);
  if (result.score) summary.set("score", *result.score);
  if (result.equal_score) summary.set("equal_score", *result.equal_score);
  if (result.equal_plain_score) summary.set("equal_plain_score", *result.equal_plain_score);
  set_if_any(summary, "valid_metrics", result.valid_metrics);
  set_if_any(summary, "test_metrics", result.test_metrics);
  set_if_any(summary, result.decisions);
  return summary.dump(2);
}

std::string to_json(const PlanResult& result) {
  const auto listed = [](const std::vector<PlanResult::Item>& items) {
    Json::Array list;
    for (const PlanResult::Item& item : items)
      list.emplace_back(Json::Object{{"name", item.name}, {"bytes", item.bytes}});
    return list;
  };
  Json summary = Json::Object{{"fits", result.fits},
                              {"layout", result.layout},
                              {"micro_batch", result.micro_batch},
                              {"recompute", result.recompute},
                              {"schedule", result.schedule},
                              {"device_bytes", result.device_bytes},
                              {"items", listed(result.items)},
                              {"host_bytes", result.host_bytes},
                              {"host_items", listed(result.host_items)},
                              {"memory", result.host_memory},
                              {"chosen_flags", result.chosen_flags},
                              {"steps", result.steps},
                              {"tokens", result.tokens},
                              {"compilations", result.compilations}};
  if (result.minimum_host_bytes) summary.set("minimum_host_bytes", *result.minimum_host_bytes);
  if (result.device_memory) summary.set("device_memory", *result.device_memory);
  if (result.estimated_cycles) summary.set("estimated_cycles", *result.estimated_cycles);
  if (result.traffic_bytes) summary.set("traffic_bytes", *result.traffic_bytes);
  if (result.kernels) summary.set("kernels", *result.kernels);
  Json::Array disk;
  for (const PlanResult::Place& place : result.disk) {
    disk.emplace_back(Json::Object{{"flag", place.flag},
                                   {"path", place.path},
                                   {"bytes", place.bytes},
                                   {"free_bytes", place.free_bytes},
                                   {"items", listed(place.items)}});
  }
  summary.set("disk", std::move(disk));
  return summary.dump(2);
}

std::string to_json(const PassResult& result) {
  Json summary;
  set_if_any(summary, "metrics", result.metrics);
  set_if_any(summary, "metrics_by", result.metrics_by);
  set_if_any(summary, "metrics_by_target", result.metrics_by_target);
  if (!result.task.empty()) summary.set("task", result.task);
  if (!result.device.empty()) summary.set("device", result.device);
  summary.set("rows", result.rows);
  summary.set("tokens", result.tokens);
  summary.set("truncated_rows", result.truncated_rows);
  summary.set("seconds", result.seconds);
  if (result.planned_host_bytes > 0) summary.set("planned_host_bytes", result.planned_host_bytes);
  summary.set("peak_host_bytes", result.peak_host_bytes);
  return summary.dump(2);
}

}  // namespace tightfit
