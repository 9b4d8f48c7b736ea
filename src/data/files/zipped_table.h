#pragma once

#include "base/files.h"
#include "io/zip_directory.h"

namespace tightfit {

// The archive's only file, or else the only one that is named as a table. Nothing is ever unpacked to a path.
ZipEntry find_zipped_table(const InputFile& archive);

}  // namespace tightfit
