#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"

namespace tightfit {

// The bytes of a file or a pipe, unpacked if they start as gzip does.
class UnpackedFile {
 public:
  explicit UnpackedFile(const Path& path);
  UnpackedFile(const UnpackedFile&) = delete;
  UnpackedFile& operator=(const UnpackedFile&) = delete;
  ~UnpackedFile();

  // Returns 0 at the end. Refuses gzip data that is damaged or cut short.
  size_t read_next(std::span<char> out);
  // Nothing for a pipe.
  std::optional<double> share_read() const;

 private:
  struct Inflater;

  size_t read_raw(std::span<char> out);
  bool has_input();
  size_t inflate_next(std::span<char> out);
  bool start_member();
  [[noreturn]] void refuse_gzip(std::string_view problem) const;

  InputFile file_;
  uint64_t raw_bytes_ = 0;
  std::vector<char> block_;
  std::span<char> input_;  // what is left of it
  std::unique_ptr<Inflater> inflater_;
};

// In lower case, and before any .gz: ".tsv" for "a.TSV.gz".
std::string unpacked_extension(const Path& path);

}  // namespace tightfit
