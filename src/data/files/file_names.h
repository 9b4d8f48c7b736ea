// What the ending of a file's name says.
#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

namespace tightfit {

// In lower case, and before any .gz: ".tsv" for "a.TSV.gz".
std::string unpacked_extension(const Path& path);

// These take such an extension. JSON is a table too.
bool names_json(std::string_view extension);
bool names_a_table(std::string_view extension);
bool names_fasta(std::string_view extension);

}  // namespace tightfit
