#include "train/model_folder.h"

#include "base/error.h"

namespace tightfit {
namespace {

JsonFields read_config(const Path& folder) {
  std::error_code ignored;
  if (!is_directory(folder, ignored)) refuse("{}: there is no such model folder.\nCheck the path.", folder.string());
  if (!exists(folder / "config.json", ignored)) {
    refuse("{}: has no config.json.\nName a folder that Transformers' save_pretrained wrote.", folder.string());
  }
  return JsonFields::load(folder / "config.json");
}

}  // namespace

ModelFolder::ModelFolder(const Path& folder)
    : path(folder), config(read_config(folder)), architecture(read_architecture(config)) {}

}  // namespace tightfit
