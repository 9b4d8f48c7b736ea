#include "train/prediction_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/wording.h"
#include "train/scores.h"

namespace tightfit {

using Kind = PredictionFormat::Kind;

PredictionFile::PredictionFile(const Path& path, std::string_view id_name, LabelScheme scheme, PredictionFormat format)
    : file_(path),
      delimiter_(ascii_lowercase(path.extension().string()) == ".tsv" ? '\t' : ','),
      scheme_(std::move(scheme)),
      format_(format),
      scores_(scheme_.outputs()) {
  write_header(id_name);
}

void PredictionFile::write_header(std::string_view id_name) {
  write_text(id_name);
  if (scheme_.task != Task::multiclass) {
    for (const std::string& column : scheme_.columns) write_next(column);
  } else {
    write_next(scheme_.columns.size() == 1 ? scheme_.columns[0] : "label");
    if (format_.kind != Kind::predicted_class) {
      for (const std::string& name : scheme_.classes)
        write_next((format_.kind == Kind::logit ? "logit_" : "p_") + name);
    }
  }
  file_.write("\n");
}

void PredictionFile::append(std::string_view id, std::span<const float> logits) {
  write_text(id);
  if (scheme_.task == Task::multiclass) {
    write_next(scheme_.classes[static_cast<size_t>(std::ranges::max_element(logits) - logits.begin())]);
  }
  scores_from_logits(scheme_.task, logits, scores_);
  for (size_t i = 0; i < logits.size(); ++i) {
    if (format_.kind != Kind::predicted_class) {
      write_next(fmt::format("{}", format_.kind == Kind::logit ? logits[i] : scores_[i]));
    } else if (scheme_.task != Task::multiclass) {
      const size_t positive = scores_[i] >= format_.threshold ? 1 : 0;
      write_next(scheme_.task == Task::binary ? scheme_.classes[positive] : std::to_string(positive));
    }
  }
  file_.write("\n");
}

void PredictionFile::write_text(std::string_view text) {
  if (text.find_first_of("\"\r\n") == std::string_view::npos && text.find(delimiter_) == std::string_view::npos) {
    file_.write(text);
    return;
  }
  std::string quoted = "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  file_.write(quoted + '"');
}

void PredictionFile::write_next(std::string_view text) {
  file_.write(std::string_view(&delimiter_, 1));
  write_text(text);
}

}  // namespace tightfit
