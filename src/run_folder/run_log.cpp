#include "run_folder/run_log.h"

#include <chrono>
#include <utility>

#include "base/error.h"
#include "base/system.h"
#include "run_folder/summary.h"

namespace tightfit {
namespace {

// A process that was killed may have left half a line.
std::optional<JsonFields> parsed(const std::string& text, const Path& log) {
  try {
    return JsonFields(Json::parse(text, log.string()), log.string());
  } catch (const InputError&) {
    return std::nullopt;
  }
}

double seconds_since_1970() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<double>(std::chrono::duration_cast<std::chrono::milliseconds>(now).count()) / 1000;
}

}  // namespace

void read_log(const Path& log, const std::function<void(const JsonFields&, const std::string&)>& visit) {
  std::ifstream file(log);
  for (std::string text; std::getline(file, text);) {
    if (const std::optional<JsonFields> line = parsed(text, log)) visit(*line, text);
  }
}

int64_t count_fold_lines(const Path& log, int32_t fold) {
  int64_t count = 0;
  read_log(log, [&](const JsonFields& line, const std::string& /*text*/) {
    count += line.integer("fold", 0) == fold ? 1 : 0;
  });
  return count;
}

void take_fold_lines(const Path& log, int32_t fold, const Path& source, int64_t count) {
  AtomicFile fresh(log);
  read_log(log, [&](const JsonFields& line, const std::string& text) {
    if (line.integer("fold", 0) != fold) fresh.write(text + '\n');
  });
  if (count > 0) {
    read_log(source, [&](const JsonFields& line, const std::string& text) {
      if (line.integer("fold", 0) == fold && count-- > 0) fresh.write(text + '\n');
    });
  }
  fresh.commit();
}

FoldLog::FoldLog(Path path, int32_t fold, int64_t lines, Listener listener)
    : path_(std::move(path)), fold_(fold), lines_(lines), listener_(std::move(listener)), file_(path_, std::ios::app) {}

void FoldLog::add_step(const StepEntry& entry) {
  Json::Object fields = {{"loss", entry.loss},
                         {"lr", entry.rate},
                         {"grad_norm", entry.gradient_norm},
                         {"tokens", entry.tokens},
                         {"seconds", entry.seconds}};
  if (entry.loss_scale) fields.emplace_back("loss_scale", *entry.loss_scale);
  if (entry.skipped) fields.emplace_back("skipped", true);
  add(entry.step, std::move(fields));
}

void FoldLog::add_evaluation(int64_t step, const Metrics& metrics) { add(step, {{"metrics", metrics_json(metrics)}}); }

void FoldLog::add(int64_t step, Json::Object fields) {
  fields.insert(fields.begin(), {{"step", step}, {"fold", fold_}});
  fields.insert(fields.end(), {{"host_bytes", resident_bytes()}, {"time", seconds_since_1970()}});
  add_line({std::move(fields), path_.string()});
}

void FoldLog::add_line(const JsonFields& line) {
  if (file_ << line.json().dump() + '\n' << std::flush) {
    ++lines_;
  } else {
    unwritten_.push_back(line.json());
  }
  listener_(line);
}

void FoldLog::check() const {
  if (!unwritten_.empty()) fail("{}: cannot be written.\nFree some space.", path_.string());
}

}  // namespace tightfit
