// Reads and writes `log.jsonl`, which has a line for each step and each evaluation.
#pragma once

#include <cstdint>
#include <fstream>
#include <functional>
#include <optional>

#include "base/json.h"
#include "tightfit/results.h"

namespace tightfit {

struct StepEntry {
  int64_t step = 0;  // from 1 in each fold
  double loss = 0;
  double rate = 0;
  double gradient_norm = 0;
  int64_t tokens = 0;
  double seconds = 0;
  std::optional<double> loss_scale;  // under f16
  bool skipped = false;
};

// Gives `visit` each whole line of a log, with its text.
void read_log(const Path& log, const std::function<void(const JsonFields& line, const std::string& text)>& visit);
int64_t count_fold_lines(const Path& log, int32_t fold);
// Replaces the fold's lines in `log` by its first `count` in `source`, which may be the same file.
void take_fold_lines(const Path& log, int32_t fold, const Path& source, int64_t count);

// Appends one fold's lines. Each is written at once, so the file can be followed and outlives a crash.
class FoldLog {
 public:
  using Listener = std::function<void(const JsonFields& line)>;
  // The file already has `lines` of this fold.
  FoldLog(Path path, int32_t fold, int64_t lines, Listener listener);

  int64_t lines() const { return lines_; }
  // Returns the lines that could not be written, as on a full disk. They do not count among `lines`.
  const Json::Array& unwritten() const { return unwritten_; }
  // Fails if there are such lines. Adding a line never does, so that the caller can first finish with its step.
  void check() const;
  void add_line(const JsonFields& line);
  void add_step(const StepEntry& entry);
  void add_evaluation(int64_t step, const Metrics& metrics);

 private:
  void add(int64_t step, Json::Object fields);

  Path path_;
  int32_t fold_;
  int64_t lines_;
  Listener listener_;
  std::ofstream file_;
  Json::Array unwritten_;
};

}  // namespace tightfit
