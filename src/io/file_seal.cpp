#include "io/file_seal.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <mutex>
#include <set>
#include <vector>

#include "base/error.h"

namespace tightfit {
namespace {

// No JSON writer puts a space before a colon. So a tool that copies the metadata into a file of other tensors loses
// that space, and its file does not pass for a damaged one of ours.
constexpr std::string_view kBeforeDigest = R"({"__metadata__": {"format": "pt", "tightfit_digest" : ")";
constexpr std::string_view kBlank = "----------------";
// The file starts with its header's length.
constexpr size_t kDigestOffset = sizeof(uint64_t) + kBeforeDigest.size();
constexpr size_t kSealBlockBytes = size_t{1} << 16U;

// Differs once the file has been written to or replaced.
std::string version_of(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

// Of the file as it was before it was sealed. `start` is its bytes up to the digest.
std::string digest_of(const InputFile& file, std::string_view start) {
  Digest digest;
  digest.add_bytes(std::as_bytes(std::span(start)));
  digest.add_bytes(std::as_bytes(std::span(kBlank)));
  std::vector<std::byte> block(kSealBlockBytes);
  for (uint64_t offset = start.size() + kBlank.size(); offset < file.size(); offset += block.size()) {
    const auto part = std::span(block).first(std::min<uint64_t>(block.size(), file.size() - offset));
    file.read_at(offset, part);
    digest.add_bytes(part);
  }
  return digest.hex();
}

}  // namespace

std::string unsealed_header_start() { return fmt::format("{}{}\"}}", kBeforeDigest, kBlank); }

void seal(const Path& path, const Digest& content) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(kDigestOffset);
  file << content.hex();
  file.close();
  if (!file) fail("{}: its digest could not be written.\nCheck the disk's free space.", path.string());
}

void check_seal(const InputFile& file) {
  std::string start(kDigestOffset + kBlank.size(), '\0');
  if (file.size() < start.size()) return;
  file.read_at(0, std::as_writable_bytes(std::span(start)));
  const std::string recorded = start.substr(kDigestOffset);
  start.resize(kDigestOffset);
  // The blank stays if the writer was killed just before it sealed the file, which was whole by then.
  if (!start.ends_with(kBeforeDigest) || recorded == kBlank) return;

  static std::mutex mutex;
  static std::set<std::string> checked;
  const std::scoped_lock lock(mutex);
  const std::string version = version_of(file.path());
  if (!version.empty() && checked.contains(recorded + version)) return;
  if (digest_of(file, start) != recorded) {
    refuse(
        "{}: is damaged: its bytes do not match the digest that tightfit recorded when it wrote them.\n"
        "Copy or download the file again, or train the model again.",
        file.path().string());
  }
  checked.insert(recorded + version);
}

}  // namespace tightfit
