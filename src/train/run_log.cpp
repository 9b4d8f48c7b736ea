#include "train/run_log.h"

#include <utility>

#include "base/error.h"
#include "base/system.h"
#include "train/summary.h"

namespace tightfit {

RunLog::RunLog(Path path) : path_(std::move(path)), file_(path_) {}

void RunLog::add_step(const StepEntry& entry) {
  Json line = Json::Object{{"step", entry.step},
                           {"fold", 0},
                           {"loss", entry.loss},
                           {"lr", entry.rate},
                           {"grad_norm", entry.gradient_norm},
                           {"tokens", entry.tokens},
                           {"seconds", entry.seconds},
                           {"host_bytes", resident_bytes()}};
  if (entry.loss_scale) line.set("loss_scale", *entry.loss_scale);
  add(line);
}

void RunLog::add_evaluation(int64_t step, const Metrics& metrics) {
  add(Json::Object{{"step", step}, {"fold", 0}, {"metrics", metrics_json(metrics)}, {"host_bytes", resident_bytes()}});
}

void RunLog::add(const Json& line) {
  if (!(file_ << line.dump() + '\n' << std::flush)) {
    fail("{}: cannot be written.\nFree some space, or choose another --out.", path_.string());
  }
}

}  // namespace tightfit
