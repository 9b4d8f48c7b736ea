#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/frames.h"
#include "base/last_error.h"
#include "base/quoted_tables.h"
#include "base/sizes.h"
#include "tightfit/launch_manifest.h"

namespace tightfit {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 16U;
// The largest tokenizers have about a quarter of this.
constexpr size_t kMostWholeFileBytes = 128 * kMebibyte;

[[noreturn]] void cannot_read(const Path& path) {
  refuse("{}: cannot be read ({}).\nCheck the path and its permissions.", path.string(), last_error());
}

[[noreturn]] void cannot_write(const Path& path) {
  fail("{}: cannot be written ({}).\nFree some space, or choose another place.", path.string(), last_error());
}

}  // namespace

InputFile::InputFile(Path path)
    : path_(std::move(path)), descriptor_(open(file_of(path_).c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0 && errno == ENOENT) {
    if (path_.native().starts_with('<'))
      refuse("{}: stands for data that was in Python's memory.\nPass that data again.", path_.string());
    refuse("{}: there is no such file.\nCheck the path.", path_.string());
  }
  if (descriptor_ < 0) cannot_read(path_);
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || S_ISDIR(status.st_mode)) {
    close(descriptor_);
    refuse("{}: is a folder.\nName a file.", path_.string());
  }
  size_ = static_cast<uint64_t>(status.st_size);
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read_at(uint64_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const ssize_t count = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) cannot_read(path_);
    if (count == 0) refuse("{}: the file is cut short at byte {}.\nDownload or copy it again.", path_.string(), offset);
    out = out.subspan(static_cast<size_t>(count));
    offset += static_cast<uint64_t>(count);
  }
}

size_t InputFile::read_next(std::span<char> out) {
  while (true) {
    const ssize_t count = read(descriptor_, out.data(), out.size());
    if (count >= 0) return static_cast<size_t>(count);
    if (errno != EINTR) cannot_read(path_);
  }
}

AtomicFile::AtomicFile(Path path) : path_(std::move(path)), partial_(file_of(path_)) {
  std::error_code ignored;
  const auto existing = std::filesystem::status(path_, ignored);
  if (exists(existing) && !is_regular_file(existing)) {
    refuse("{}: is a folder or a device.\nName an ordinary file to write.", path_.string());
  }
  // Nobody reads a frame before the job has ended well.
  if (partial_ == path_) {
    partial_ += fmt::format(".{}.partial", getpid());
    // One that a killed process has left would keep its permissions.
    unlink(partial_.c_str());
  }
  descriptor_ = open(partial_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, QuotedTables::mode_for(path_));
  if (descriptor_ < 0 && (errno == ENOSPC || errno == EDQUOT)) cannot_write(path_);
  if (descriptor_ < 0) {
    refuse("{}: cannot be created ({}).\nCheck that its folder exists and can be written.", path_.string(),
           last_error());
  }
}

AtomicFile::~AtomicFile() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  unlink(partial_.c_str());
}

void AtomicFile::write(std::string_view text) {
  if (pending_.size() + text.size() > kBlockBytes) flush();
  if (text.size() > kBlockBytes) {
    write_through(text);
  } else {
    pending_ += text;
  }
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  write(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

void AtomicFile::commit() {
  flush();
  if (!frame_named(path_)) {
    if (fsync(descriptor_) != 0 || rename(partial_.c_str(), path_.c_str()) != 0) cannot_write(path_);
    sync_folder(path_.parent_path());
  }
  close(std::exchange(descriptor_, -1));
}

void AtomicFile::flush() {
  write_through(pending_);
  pending_.clear();
}

void AtomicFile::write_through(std::string_view bytes) {
  if (!writer_.write_at(descriptor_, written_, std::as_bytes(std::span(bytes)))) cannot_write(path_);
  written_ += bytes.size();
}

bool is_present(const Path& path) {
  std::error_code ignored;
  return exists(path, ignored);
}

bool is_taken(const Path& path) {
  std::error_code ignored;
  return exists(symlink_status(path, ignored));
}

void sync_folder(const Path& folder) {
  const int descriptor = open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

std::string read_file(const Path& path) {
  const auto& piped = launch_manifest().piped_files;
  if (const auto read = piped.find(path.native()); read != piped.end()) return read->second;
  InputFile file(path);
  const auto check = [&](uint64_t bytes) {
    if (bytes > kMostWholeFileBytes)
      refuse("{}: has more than {}, which is the limit for such a file.\nCheck that it is the right one.",
             path.string(), format_bytes(kMostWholeFileBytes));
  };
  check(file.size());
  std::string content;
  content.reserve(file.size());
  std::vector<char> block(kBlockBytes);
  while (const size_t count = file.read_next(block)) {
    check(content.size() + count);
    content.append(block.data(), count);
  }
  return content;
}

void write_file(const Path& path, std::string_view content) {
  AtomicFile file(path);
  file.write(content);
  file.commit();
}

}  // namespace tightfit
