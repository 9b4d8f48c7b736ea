// Chooses the table to read from a zip archive.
#pragma once

#include "base/files.h"
#include "io/zip_directory.h"

namespace tightfit {

// Returns the archive's only file, or else the only one that is named as a table. Nothing is extracted to disk.
ZipEntry find_zipped_table(const InputFile& archive);

}  // namespace tightfit
