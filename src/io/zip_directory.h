#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/files.h"

namespace tightfit {

struct ZipEntry {
  std::string name;
  uint64_t header = 0;  // where its local header is
  uint64_t bytes = 0;
  bool stored_as_is = false;  // neither compressed nor encrypted
};

// The entries of a zip or zip64 archive. Zip libraries do not say where an entry's bytes lie, which reading by
// offset needs.
std::vector<ZipEntry> read_zip_directory(const InputFile& file);

// Where the entry's bytes start. All of them are inside the file. Refuses an entry that is not stored as it is.
uint64_t locate_zip_entry(const InputFile& file, const ZipEntry& entry);

}  // namespace tightfit
