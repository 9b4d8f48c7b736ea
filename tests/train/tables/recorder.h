#pragma once

#include <map>
#include <string>

#include "base/observer.h"

namespace tightfit {

struct Recorder final : Observer {
  void fact(std::string_view, std::string_view value) override { facts += value; }
  void note(std::string_view text) override { notes += text; }
  void warning(std::string_view text) override { notes += text; }
  void progress(const Progress& progress) override { done[std::string(progress.unit)] = progress.done; }
  void evaluated(std::string_view, const Metrics&) override {}

  std::string facts;
  std::string notes;
  std::map<std::string, int64_t> done;  // by unit
};

}  // namespace tightfit
