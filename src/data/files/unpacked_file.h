// Reads the bytes of a file or a pipe, and decompresses them if they start as gzip or a zip archive does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "io/zip_directory.h"

namespace tightfit {

class UnpackedFile {
 public:
  explicit UnpackedFile(const Path& path);
  UnpackedFile(const UnpackedFile&) = delete;
  UnpackedFile& operator=(const UnpackedFile&) = delete;
  ~UnpackedFile();

  // Returns 0 at the end. Refuses compressed data that is damaged or cut short, or that expands beyond the limit.
  size_t read_next(std::span<char> out);
  // Returns the fraction of the file that has been read, or nothing for a pipe.
  std::optional<double> share_read() const;
  // Returns the file's name, or for a zip archive the name of the table inside.
  Path name() const { return entry_ ? Path(entry_->name) : file_.path(); }

 private:
  struct Inflater;

  void open_entry();
  size_t read_plain(std::span<char> out);
  void check_entry(std::span<const char> more);
  size_t read_raw(std::span<char> out);
  bool has_input();
  size_t inflate_next(std::span<char> out);
  bool start_member();
  [[noreturn]] void refuse_packing(std::string_view problem) const;

  InputFile file_;
  uint64_t raw_bytes_ = 0;
  uint64_t unpacked_bytes_ = 0;
  std::optional<ZipEntry> entry_;
  uint64_t entry_end_ = 0;  // in the archive
  uint32_t checksum_ = 0;
  std::vector<char> block_;
  std::span<char> input_;  // the unread part of `block_`
  std::unique_ptr<Inflater> inflater_;
};

}  // namespace tightfit
