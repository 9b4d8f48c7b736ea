#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "data/task.h"

namespace tightfit {

struct PredictionFormat {
  enum class Kind : uint8_t { probability, predicted_class, logit };
  Kind kind = Kind::probability;
  double threshold = 0.5;  // the least probability of a positive class
};

// A table of ids and predictions, written a row at a time: CSV, or TSV if the name ends in .tsv.
class PredictionFile {
 public:
  PredictionFile(const Path& path, std::string_view id_name, LabelScheme scheme, PredictionFormat format);

  void append(std::string_view id, std::span<const float> logits);
  void commit() { file_.commit(); }

 private:
  void write_header(std::string_view id_name);
  void write_text(std::string_view text);
  void write_next(std::string_view text);

  AtomicFile file_;
  char delimiter_;
  LabelScheme scheme_;
  PredictionFormat format_;
  std::vector<float> scores_;
};

}  // namespace tightfit
