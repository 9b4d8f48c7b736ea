#pragma once

#include <optional>
#include <span>
#include <string>

#include "answer.h"
#include "tightfit/launch_manifest.h"

namespace tightfit::cli {

// Runs the command line `words`, which lacks the program's name. The Python command has three forms of its own:
//
//   --needs COMMAND FLAGS...           prints what that job needs (tightfit/needs.h), and does not run it
//   --supports FOLDER NAME             prints whether a downloaded model's config is supported
//   COMMAND FLAGS... --manifest=FILE   runs the job with what was provided (tightfit/launch_manifest.h)
//
// The manifest is put in `launch`, since it also decides how the answer is shown.
Answer run_command_line(std::span<const std::string> words, std::optional<LaunchScope>& launch);

}  // namespace tightfit::cli
