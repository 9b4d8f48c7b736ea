// The container of checkpoints and of a run's other records:
//
//   "TFSTATE\n", the format and the header's length (each 8 bytes, little-endian), a JSON header, any bytes, and the
//   64-bit XXH3 of all that.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/digest.h"
#include "base/json.h"
#include "tightfit/errors.h"

namespace tightfit {

// The file is not as it was written.
class DamagedFile : public InputError {
 public:
  using InputError::InputError;
};

// The file appears whole, and synced, or not at all.
class StateWriter {
 public:
  StateWriter(const Path& path, const Json& header);

  void append(std::span<const std::byte> bytes);
  void commit();

 private:
  AtomicFile file_;
  Digest digest_;
};

class StateReader {
 public:
  // Reads the whole file once, to check it. Throws `DamagedFile`, and refuses a later format.
  explicit StateReader(const Path& path);

  const Path& path() const { return file_.path(); }
  const JsonFields& header() const { return header_; }
  // The next bytes after the header.
  void read(std::span<std::byte> out);
  std::vector<float> read_floats(uint64_t count);
  void skip(uint64_t bytes);

 private:
  void check_digest() const;
  JsonFields read_header();

  InputFile file_;
  uint64_t position_ = 0;
  JsonFields header_;
};

}  // namespace tightfit
