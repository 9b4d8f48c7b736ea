#include "model_files/model_purpose.h"

#include <algorithm>

#include "base/error.h"

namespace tightfit {

std::string_view other_purpose_of(const ModelFolder& folder) {
  const std::string task = folder.adapter ? folder.adapter->task_type : "";
  if (task == "SEQ_CLS") return "";
  const std::vector<std::string> classes = folder.config.strings("architectures");
  const auto has_class = [&](std::string_view part) {
    return std::ranges::any_of(classes, [&](const std::string& name) { return name.find(part) != std::string::npos; });
  };
  if (task == "TOKEN_CLS" || has_class("ForTokenClassification")) return "a token classifier";
  return task == "QUESTION_ANS" || has_class("ForQuestionAnswering") ? "a question-answering model" : "";
}

void require_classifier_of_rows(const ModelFolder& folder) {
  const std::string_view purpose = other_purpose_of(folder);
  if (purpose.empty()) return;
  refuse(
      "{}: is {}, which scores each token and not a whole row.\nUse a sequence classifier, or train one from this "
      "model with `tightfit train`.",
      (folder.adapter ? folder.adapter->path : folder.path).string(), purpose);
}

}  // namespace tightfit
