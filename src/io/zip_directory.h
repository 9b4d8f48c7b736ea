#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/files.h"

namespace tightfit {

struct ZipEntry {
  enum class Packing : uint8_t { none, deflate, other };  // encryption is another

  std::string name;
  uint64_t header = 0;  // where its local header is
  uint64_t bytes = 0;
  uint64_t packed_bytes = 0;
  uint32_t checksum = 0;  // the CRC-32 of its bytes
  Packing packing = Packing::other;
};

// The entries of a zip or zip64 archive. Zip libraries do not say where an entry's bytes lie, which reading by
// offset needs.
std::vector<ZipEntry> read_zip_directory(const InputFile& file);

// Where the entry's packed bytes start. All of them are inside the file.
uint64_t locate_packed_entry(const InputFile& file, const ZipEntry& entry);
// The same for an entry of weights, which is refused unless it is stored as it is.
uint64_t locate_zip_entry(const InputFile& file, const ZipEntry& entry);

}  // namespace tightfit
