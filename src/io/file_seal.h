// The digest that each safetensors file written here carries of its own bytes, in its "__metadata__".
#pragma once

#include <string>
#include <string_view>

#include "base/digest.h"
#include "base/files.h"

namespace tightfit {

// A header's text up to its first tensor, with a blank where the digest will be.
std::string unsealed_header_start();

// Fills that blank. `content` has taken every byte of the file as it was written.
void seal(const Path& path, const Digest& content);

// Refuses a sealed file whose bytes have changed. Any other file passes, and so does one whose header another tool
// has written again. A file is read once in a process, unless it changes.
void check_seal(const InputFile& file);

}  // namespace tightfit
