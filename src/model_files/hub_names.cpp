#include "model_files/hub_names.h"

#include "tightfit/launch_manifest.h"

namespace tightfit {

std::string hub_folder_of(const std::string& name) {
  for (const LaunchManifest::Download& download : launch_manifest().downloads) {
    if (download.flag == "--base-model" && download.name == name) return download.folder;
  }
  return "";
}

std::string hub_name_of(const std::string& folder) {
  for (const LaunchManifest::Download& download : launch_manifest().downloads) {
    if (download.folder == folder) return download.name;
  }
  return folder;
}

}  // namespace tightfit
