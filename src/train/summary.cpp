#include "train/summary.h"

namespace tightfit {

Json metrics_json(const Metrics& metrics) { return Json::Object(metrics.begin(), metrics.end()); }

std::string to_json(const TrainResult& result) {
  Json summary;
  summary.set("metrics", metrics_json(result.metrics));
  if (!result.test_metrics.empty()) summary.set("test_metrics", metrics_json(result.test_metrics));
  summary.set("steps", result.steps);
  summary.set("tokens", result.tokens);
  summary.set("train_seconds", result.train_seconds);
  if (result.planned_host_bytes > 0) summary.set("planned_host_bytes", result.planned_host_bytes);
  summary.set("peak_host_bytes", result.peak_host_bytes);
  summary.set("compilations", result.compilations);
  summary.set("finished", result.finished);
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
                              {"steps", result.steps},
                              {"tokens", result.tokens},
                              {"compilations", result.compilations}};
  if (result.minimum_host_bytes) summary.set("minimum_host_bytes", *result.minimum_host_bytes);
  if (result.device_memory) summary.set("device_memory", *result.device_memory);
  if (result.estimated_cycles) summary.set("estimated_cycles", *result.estimated_cycles);
  return summary.dump(2);
}

std::string to_json(const PassResult& result) {
  Json summary;
  if (!result.metrics.empty()) summary.set("metrics", metrics_json(result.metrics));
  summary.set("rows", result.rows);
  summary.set("tokens", result.tokens);
  summary.set("truncated_rows", result.truncated_rows);
  summary.set("seconds", result.seconds);
  if (result.planned_host_bytes > 0) summary.set("planned_host_bytes", result.planned_host_bytes);
  summary.set("peak_host_bytes", result.peak_host_bytes);
  return summary.dump(2);
}

}  // namespace tightfit
