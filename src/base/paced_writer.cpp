#include "base/paced_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace tightfit {
namespace {

// One piece is being filled while the one before it goes to the disk.
constexpr size_t kPieceBytes = PacedWriter::kMostWaitingBytes / 2;

// Waits for what was sent last time, and sends what has been written since.
bool send(int descriptor) {
  if (sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) == 0) return true;
  return (errno == ENOSYS || errno == EINVAL || errno == EOPNOTSUPP) && fdatasync(descriptor) == 0;
}

}  // namespace

bool PacedWriter::write_at(int descriptor, uint64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const size_t wanted = std::min(bytes.size(), kPieceBytes - unsent_bytes_);
    const ssize_t count = pwrite(descriptor, bytes.data(), wanted, static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    bytes = bytes.subspan(static_cast<size_t>(count));
    offset += static_cast<uint64_t>(count);
    unsent_bytes_ = (unsent_bytes_ + static_cast<size_t>(count)) % kPieceBytes;
    if (unsent_bytes_ == 0 && !send(descriptor)) return false;
  }
  return true;
}

}  // namespace tightfit
