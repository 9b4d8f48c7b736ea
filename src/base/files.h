#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "base/paced_writer.h"

namespace tightfit {

using Path = std::filesystem::path;

// Reads with system calls, not a mapping, so the file's pages never count as the process's memory.
class InputFile {
 public:
  explicit InputFile(Path path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const Path& path() const { return path_; }
  uint64_t size() const { return size_; }
  // Fills `out`, or refuses a file that ends too soon. Safe from several threads.
  void read_at(uint64_t offset, std::span<std::byte> out) const;
  // The next bytes, from a pipe too. Returns 0 at the end.
  size_t read_next(std::span<char> out);

 private:
  Path path_;
  int descriptor_;
  uint64_t size_ = 0;
};

// Writes beside `path` and renames on commit, so a reader sees the old file or the whole new one.
class AtomicFile {
 public:
  explicit AtomicFile(Path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view text);
  void write(std::span<const std::byte> bytes);
  void commit();
  // For another program to write the whole file, in place of `write`.
  int descriptor() const { return descriptor_; }

 private:
  void flush();
  void write_through(std::string_view bytes);

  Path path_;
  Path partial_;
  std::string pending_;
  int descriptor_ = -1;
  uint64_t written_ = 0;
  PacedWriter writer_;
};

// These never throw: what cannot be looked at is not there.
bool is_present(const Path& path);
// Also true of a link that leads nowhere.
bool is_taken(const Path& path);

// Makes the folder's new and renamed entries outlast a loss of power, where its disk can.
void sync_folder(const Path& folder);

std::string read_file(const Path& path);
void write_file(const Path& path, std::string_view content);

}  // namespace tightfit
