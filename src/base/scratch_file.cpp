#include "base/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/error.h"

namespace tightfit {
namespace {

[[noreturn]] void cannot_use(const Path& folder) {
  refuse("{}: a temporary file cannot be kept there ({}).\nFree some space, or set TMPDIR to another folder.",
         folder.string(), std::generic_category().message(errno));
}

}  // namespace

ScratchFile::ScratchFile() : folder_(std::filesystem::temp_directory_path()) {
  std::string name = folder_ / "tightfit-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) cannot_use(folder_);
  unlink(name.c_str());
}

ScratchFile::~ScratchFile() { close(descriptor_); }

void ScratchFile::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) cannot_use(folder_);
    bytes = bytes.subspan(static_cast<size_t>(count));
    size_ += static_cast<uint64_t>(count);
  }
}

void ScratchFile::read_at(uint64_t offset, std::span<std::byte> out) const {
  if (pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset)) != std::ssize(out)) cannot_use(folder_);
}

}  // namespace tightfit
