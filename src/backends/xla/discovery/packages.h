// This file finds what Python's wheels installed, without Python. It looks in the folders of the user's
// TIGHTFIT_PACKAGE_PATH, and then in those of the launch manifest.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"

namespace tightfit {

struct PluginFile {
  Path library;
  std::string origin;  // the wheel and its version, or the variable that names the library
};

// In the first folder that has it.
std::optional<Path> find_in_packages(const Path& file);

// `wheel` is spelled as in its .dist-info folder, with underscores.
std::optional<PluginFile> installed_plugin(std::string_view wheel, const Path& library);
// The library need not exist.
std::optional<PluginFile> plugin_named_by(const char* variable_name);

}  // namespace tightfit
