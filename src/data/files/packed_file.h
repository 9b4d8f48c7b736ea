// Writes a file atomically, and compresses it with gzip if its name ends in .gz.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/files.h"

namespace tightfit {

// Returns the extension that names a file's format, in lower case and without any .gz: ".csv" for "p.CSV.gz".
std::string format_ending(const Path& path);
bool is_named_as_gzip(const Path& path);

class PackedFile {
 public:
  explicit PackedFile(const Path& path);
  PackedFile(const PackedFile&) = delete;
  PackedFile& operator=(const PackedFile&) = delete;
  ~PackedFile();

  void write(std::string_view text);
  void write(std::span<const std::byte> bytes);
  void commit();

 private:
  struct Deflater;
  void pack(int flush);

  AtomicFile file_;
  std::unique_ptr<Deflater> deflater_;
};

}  // namespace tightfit
