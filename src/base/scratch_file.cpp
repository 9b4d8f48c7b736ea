#include "base/scratch_file.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/cache_folder.h"
#include "base/disks.h"
#include "base/error.h"
#include "base/last_error.h"
#include "base/variables.h"

namespace tightfit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNameStart = "tightfit-";
constexpr std::string_view kExtension = ".partial";
constexpr size_t kCopyBytes = size_t{1} << 18U;

std::vector<Path> scratch_folders() {
  const Path named = variable_text("TMPDIR");
  std::vector<Path> folders = {named.empty() ? "/tmp" : named};
  if (Path cache = cache_folder(); !cache.empty()) folders.push_back(std::move(cache));
  if (named.empty()) folders.emplace_back("/var/tmp");
  std::ranges::stable_partition(folders, [](const Path& folder) { return !Disk(folder).is_memory; });
  return folders;
}

// A writer holds a lock while it lives. On a disk that has no locks, only the age tells.
bool is_abandoned(const Path& file) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return false;
  const int fault = flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
  close(descriptor);
  if (fault == 0 || fault == EWOULDBLOCK) return fault == 0;
  std::error_code gone;
  const fs::file_time_type written = last_write_time(file, gone);
  return !gone && fs::file_time_type::clock::now() - written > std::chrono::days(1);
}

bool read_whole(int descriptor, uint64_t offset, std::span<std::byte> out) {
  while (!out.empty()) {
    const ssize_t count = pread(descriptor, out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) errno = ENODATA;
    if (count <= 0) return false;
    out = out.subspan(static_cast<size_t>(count));
    offset += static_cast<uint64_t>(count);
  }
  return true;
}

}  // namespace

ScratchFile::ScratchFile() : folders_(scratch_folders()) { start(); }

ScratchFile::ScratchFile(const Path& home) : folders_(scratch_folders()), has_home_(true) {
  folders_.insert(folders_.begin(), home);
  remove_abandoned_scratch_files(home);
  start();
}

ScratchFile::~ScratchFile() {
  remove_name();
  close(descriptor_);
}

void ScratchFile::append(std::span<const std::byte> bytes) {
  while (!writer_.write_at(descriptor_, size_, bytes)) move_on();
  size_ += bytes.size();
}

void ScratchFile::read_at(uint64_t offset, std::span<std::byte> out) const {
  if (!read_whole(descriptor_, offset, out))
    fail("{}: a temporary file cannot be read back ({}).\nCheck that disk.", folder().string(), last_error());
}

void ScratchFile::keep_as(const Path& path) {
  if (name_.empty()) return;
  // Someone may have emptied the folder meanwhile, which is no fault of it.
  if (rename(name_.c_str(), path.c_str()) != 0 && errno != ENOENT) faults_.push_back(last_error());
  remove_name();
}

void ScratchFile::start() {
  if (!create()) move_on();
}

bool ScratchFile::create() {
  const bool at_home = has_home_ && place_ == 0;
  if ((at_home || folder() == cache_folder()) && !create_private_folder(folder())) return false;
  std::string name = folder() / fmt::format("{}XXXXXX{}", kNameStart, kExtension);
  descriptor_ = mkostemps(name.data(), static_cast<int>(kExtension.size()), O_CLOEXEC);
  if (descriptor_ < 0) return false;
  name_ = name;
  if (at_home) {
    flock(descriptor_, LOCK_EX | LOCK_NB);
  } else {
    remove_name();
  }
  return true;
}

bool ScratchFile::copy_from(int descriptor) {
  std::vector<std::byte> block(std::min<uint64_t>(size_, kCopyBytes));
  for (uint64_t offset = 0; offset < size_; offset += block.size()) {
    const auto part = std::span(block).first(std::min<uint64_t>(block.size(), size_ - offset));
    if (!read_whole(descriptor, offset, part) || !writer_.write_at(descriptor_, offset, part)) return false;
  }
  return true;
}

void ScratchFile::move_on() {
  faults_.push_back(last_error());
  remove_name();
  const int earlier = std::exchange(descriptor_, -1);
  while (place_ + 1 < folders_.size()) {
    ++place_;
    if (create() && copy_from(earlier)) break;
    faults_.push_back(last_error());
    if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  }
  if (earlier >= 0) close(earlier);
  if (descriptor_ >= 0) return;

  std::vector<std::string> tried(folders_.size());
  for (size_t i = 0; i < tried.size(); ++i) tried[i] = fmt::format("{} ({})", folders_[i].string(), faults_[i]);
  refuse(
      "no folder can hold this job's data on disk. These were tried: {}.\nFree some space, or set TIGHTFIT_CACHE or "
      "TMPDIR to a folder that can be written and has room.",
      fmt::join(tried, ", "));
}

void ScratchFile::remove_name() {
  if (!name_.empty()) unlink(std::exchange(name_, {}).c_str());
}

void remove_abandoned_scratch_files(const Path& home) {
  std::error_code error;
  for (fs::directory_iterator at(home, error); !error && at != fs::directory_iterator(); at.increment(error)) {
    const std::string name = at->path().filename();
    if (name.starts_with(kNameStart) && name.ends_with(kExtension) && is_abandoned(*at)) unlink(at->path().c_str());
  }
}

}  // namespace tightfit
