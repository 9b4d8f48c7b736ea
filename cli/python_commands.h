// Declares the commands that only the Python package and its generator give. They are no part of the interface, so
// they are spelled like flags, and help does not list them.
#pragma once

#include <span>
#include <string>

#include "answer.h"
#include "tightfit/needs.h"

namespace tightfit::cli {

// `--options` prints each job's table as JSON, and `--trainer-arguments` the table of those. The package's keywords
// are generated from them.
Answer describe_options();
Answer describe_trainer_arguments();

// `--requests` answers `predict` and `evaluate` for the models that the flags name, until standard input ends. Its
// first answer is for opening them. A request is a manifest with its own frames and tables, the command, its flags, and
// an empty word. Each word ends in a zero byte. If `needs` is not null, it only notes there what the models need.
Answer answer_requests(std::span<const std::string> flags, Needs* needs);

}  // namespace tightfit::cli
