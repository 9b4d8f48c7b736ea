#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tightfit/results.h"

namespace tightfit {

// How far one activity has come.
struct Progress {
  std::string_view activity;  // such as "training"
  std::string_view unit = "row";
  int64_t done = 0;
  int64_t total = 0;  // 0 when unknown
  int64_t tokens = 0;
  double seconds = 0;          // spent on this activity
  std::optional<double> loss;  // of recent training steps
  // Of the work that is done, when `total` does not tell.
  std::optional<double> share;
};

// Hears what a job is doing, and may stop it by throwing from `progress`.
class Observer {
 public:
  virtual ~Observer() = default;
  // A line of the header.
  virtual void fact(std::string_view name, std::string_view value) = 0;
  virtual void note(std::string_view text) = 0;
  // Shown even by a quiet job. A second line gives the remedy.
  virtual void warning(std::string_view text) = 0;
  virtual void progress(const Progress& progress) = 0;
  virtual void evaluated(std::string_view what, const Metrics& metrics) = 0;
};

}  // namespace tightfit
