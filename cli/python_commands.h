// The commands that only the Python package gives. They are no part of the interface, and help does not list them.
#pragma once

#include <span>
#include <string>

#include "answer.h"
#include "tightfit/needs.h"

namespace tightfit::cli {

// `options`: each job's table as JSON, from which the package's keywords are generated.
Answer describe_options();

// `serve`: answers `predict` and `evaluate` for the models that the flags name, until standard input ends. Its first
// answer is for opening them. A request is a manifest with its own frames and tables, the command, its flags, and an
// empty word. Each word ends in a zero byte. If `needs` is not null, it only notes there what the models need.
Answer serve(std::span<const std::string> flags, Needs* needs);

}  // namespace tightfit::cli
