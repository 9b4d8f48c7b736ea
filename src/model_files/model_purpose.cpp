#include "model_files/model_purpose.h"

#include <string>

#include "base/error.h"
#include "models/head_export.h"

namespace tightfit {

std::optional<Scored> scored_by(const ModelFolder& folder) {
  const std::string task = folder.adapter ? folder.adapter->task_type : "";
  if (task == "SEQ_CLS") return Scored::rows;
  const auto has_class = [&](std::string_view name) { return has_class_for(folder.config.json(), name); };
  if (task == "TOKEN_CLS" || has_class("TokenClassification")) return Scored::tokens;
  if (task == "QUESTION_ANS" || has_class("QuestionAnswering")) return std::nullopt;
  return has_class("MultipleChoice") ? Scored::choices : Scored::rows;
}

std::string_view other_purpose_of(const ModelFolder& folder, Scored wanted) {
  const std::optional<Scored> own = scored_by(folder);
  if (!own) return "a question-answering model";
  if ((own == Scored::tokens) == (wanted == Scored::tokens)) return "";
  return own == Scored::tokens ? "a token classifier" : "not a token classifier";
}

void require_purpose(const ModelFolder& folder, Scored wanted) {
  const std::string_view purpose = other_purpose_of(folder, wanted);
  if (purpose.empty()) return;
  refuse("{}: is {}{}.\nUse a {} classifier, or train one from this model with `tightfit train`.",
         (folder.adapter ? folder.adapter->path : folder.path).string(), purpose,
         wanted == Scored::tokens ? "" : ", which scores each token and not a whole row",
         wanted == Scored::tokens ? "token" : "sequence");
}

}  // namespace tightfit
