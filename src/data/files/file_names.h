// Tells a file's format from the extension of its name.
#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

namespace tightfit {

// Returns the extension before any .gz, in lower case: ".tsv" for "a.TSV.gz".
std::string unpacked_extension(const Path& path);

// These take the result of `unpacked_extension`. JSON counts as a table too.
bool names_json(std::string_view extension);
bool names_a_table(std::string_view extension);
bool names_fasta(std::string_view extension);
bool names_conll(std::string_view extension);

}  // namespace tightfit
