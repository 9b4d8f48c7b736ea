#include "model_files/hub_names.h"

#include "base/json.h"
#include "base/variables.h"

namespace tightfit {
namespace {

constexpr const char* kVariable = "TIGHTFIT_HUB_FOLDERS";

JsonFields downloads() {
  const std::string text = variable_text(kVariable);
  return {text.empty() ? Json(Json::Object{}) : Json::parse(text, kVariable), kVariable};
}

}  // namespace

std::string hub_folder_of(const std::string& name) { return downloads().text(name, ""); }

std::string hub_name_of(const std::string& folder) {
  const JsonFields folders = downloads();
  for (const auto& entry : *folders.json().get_if<Json::Object>()) {
    if (folders.text(entry.first, "") == folder) return entry.first;
  }
  return folder;
}

}  // namespace tightfit
