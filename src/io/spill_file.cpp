#include "io/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/disks.h"
#include "base/error.h"
#include "base/sizes.h"

namespace tightfit {
namespace {

std::string in_words(int error) { return std::generic_category().message(error); }

[[noreturn]] void refuse_spill_folder(const Path& folder, std::string_view reason) {
  refuse("--spill-dir: {} cannot be used ({}).\nName a folder that can be written.", folder.string(), reason);
}

int open_nameless(const Path& folder) {
  const int descriptor = open(folder.c_str(), O_RDWR | O_TMPFILE | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) return descriptor;
  // Network disks and some overlays lack O_TMPFILE.
  std::string name = folder / "tightfit-spill-XXXXXX";
  const int named = mkostemp(name.data(), O_CLOEXEC);
  if (named < 0) refuse_spill_folder(folder, in_words(errno));
  unlink(name.c_str());
  return named;
}

}  // namespace

void SpillFile::check(const Path& folder, uint64_t bytes) {
  const Disk disk(folder);
  std::error_code ignored;
  if (!is_directory(disk.nearest, ignored)) refuse_spill_folder(folder, disk.nearest.string() + " is a file");
  if (disk.is_memory) {
    refuse("--spill-dir: {} is kept in memory (tmpfs), so spilling there would save none.\nName a folder on a disk.",
           folder.string());
  }
  if (disk.free_bytes < bytes) {
    refuse(
        "--spill-dir: this run needs {} in {}, and that disk has {} free.\nFree some space, name a folder on another "
        "disk, or pass --state bf16 to halve it.",
        format_bytes(bytes), folder.string(), format_bytes(disk.free_bytes));
  }
}

SpillFile::SpillFile(Path folder, uint64_t bytes) : folder_(std::move(folder)) {
  check(folder_, bytes);
  std::error_code error;
  create_directories(folder_, error);
  if (error) refuse_spill_folder(folder_, error.message());
  descriptor_ = open_nameless(folder_);
  // Where the disk cannot reserve room, a later write reports the lack of it.
  if (bytes > 0 && fallocate(descriptor_, 0, 0, static_cast<off_t>(bytes)) != 0 && errno != EOPNOTSUPP) {
    const std::string reason = fmt::format("{} cannot be reserved: {}", format_bytes(bytes), in_words(errno));
    close(descriptor_);
    refuse_spill_folder(folder_, reason);
  }
}

SpillFile::~SpillFile() { close(descriptor_); }

void SpillFile::read(uint64_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const ssize_t count = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) report_fault(count < 0 ? errno : ENODATA);
    out = out.subspan(static_cast<size_t>(count));
    offset += static_cast<uint64_t>(count);
  }
}

void SpillFile::write(uint64_t offset, std::span<const std::byte> bytes) {
  if (!writer_.write_at(descriptor_, offset, bytes)) report_fault(errno);
}

void SpillFile::report_fault(int error) const {
  fail(
      "--spill-dir: the disk of {} has failed ({}), so the run has stopped.\nCheck that it is there and has room, and "
      "start again.",
      folder_.string(), in_words(error));
}

}  // namespace tightfit
