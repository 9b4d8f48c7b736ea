#include "backends/xla/discovery/packages.h"

#include <algorithm>
#include <sstream>
#include <vector>

#include "base/variables.h"
#include "tightfit/launch_manifest.h"

namespace tightfit {
namespace {

std::optional<Path> folder_that_has(const Path& file) {
  std::vector<std::string> folders;
  std::istringstream chosen(variable_text("TIGHTFIT_PACKAGE_PATH"));
  for (std::string folder; std::getline(chosen, folder, ':');) folders.push_back(folder);
  const std::vector<std::string>& pythons = launch_manifest().package_folders;
  folders.insert(folders.end(), pythons.begin(), pythons.end());
  std::error_code ignored;
  for (const std::string& folder : folders) {
    if (!folder.empty() && exists(folder / file, ignored)) return absolute(Path(folder));
  }
  return std::nullopt;
}

std::string name_and_version(std::string_view wheel, const Path& folder) {
  std::string name(wheel);
  std::ranges::replace(name, '_', '-');
  const std::string prefix = std::string(wheel) + '-';
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string stem = entry.path().stem();
    if (entry.path().extension() == ".dist-info" && stem.starts_with(prefix)) {
      return name.append(" ").append(stem, prefix.size());
    }
  }
  return name;
}

}  // namespace

std::optional<Path> find_in_packages(const Path& file) {
  const std::optional<Path> folder = folder_that_has(file);
  if (!folder) return std::nullopt;
  return *folder / file;
}

std::optional<PluginFile> installed_plugin(std::string_view wheel, const Path& library) {
  const std::optional<Path> folder = folder_that_has(library);
  if (!folder) return std::nullopt;
  return PluginFile{*folder / library, name_and_version(wheel, *folder)};
}

std::optional<PluginFile> plugin_named_by(const char* variable_name) {
  const Path library = variable_text(variable_name);
  if (library.empty()) return std::nullopt;
  return PluginFile{absolute(library), variable_name};
}

}  // namespace tightfit
