#include "backends/xla/pjrt/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/cache_folder.h"
#include "base/error.h"

namespace tightfit::pjrt {
namespace {

constexpr uint64_t kFormatVersion = 2;
constexpr std::string_view kExtension = ".program";
constexpr size_t kKeyDigits = 32;

// The start of an entry's file. The executable follows, or the compiler's refusal.
struct Header {
  uint64_t checksum = 0;
  uint64_t format_version = kFormatVersion;
  uint64_t fits = 0;
  uint64_t argument_bytes = 0;
  uint64_t output_bytes = 0;
  uint64_t alias_bytes = 0;
  uint64_t temporary_bytes = 0;
  uint64_t code_bytes = 0;
  int64_t estimated_cycles = 0;
  int64_t traffic_bytes = 0;
  int64_t kernels = 0;
};

uint64_t checksum_of(Header header, std::string_view executable) {
  header.checksum = 0;
  return XXH3_64bits_withSeed(executable.data(), executable.size(), XXH3_64bits(&header, sizeof(header)));
}

// Entries are machine code, so a folder that another user controls is not used.
bool provide_private_folder(const Path& folder) {
  create_private_folder(folder);
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & S_IWOTH) == 0;
}

// Includes the partial files of processes that were killed.
bool is_entry(const Path& file) { return file.filename().string().find(kExtension) == kKeyDigits; }

}  // namespace

ProgramCache::ProgramCache(const Path& folder, std::string context, uint64_t capacity_bytes)
    : folder_(provide_private_folder(folder) ? folder : Path()),
      context_(std::move(context)),
      capacity_bytes_(capacity_bytes) {}

Path ProgramCache::path_of(std::string_view text) const {
  const std::string keyed = fmt::format("{}\n{}{}", context_.size(), context_, text);
  const XXH128_hash_t key = XXH3_128bits(keyed.data(), keyed.size());
  return folder_ / fmt::format("{:016x}{:016x}{}", key.high64, key.low64, kExtension);
}

std::optional<CacheEntry> ProgramCache::find(std::string_view text) const {
  if (!usable()) return std::nullopt;
  const Path path = path_of(text);
  Header header;
  std::string executable;
  try {
    const InputFile file(path);
    if (file.size() < sizeof(header) || file.size() > capacity_bytes_) return std::nullopt;
    file.read_at(0, std::as_writable_bytes(std::span(&header, 1)));
    executable.resize(file.size() - sizeof(header));
    file.read_at(sizeof(header), std::as_writable_bytes(std::span(executable)));
  } catch (const Error&) {
    return std::nullopt;
  }
  if (header.format_version != kFormatVersion || header.checksum != checksum_of(header, executable)) {
    return std::nullopt;
  }
  mark_as_used(path);
  if (header.fits == 0) return CacheEntry{.figures = {.fits = false, .refusal = std::move(executable)}};
  return CacheEntry{.figures = {.argument_bytes = header.argument_bytes,
                                .output_bytes = header.output_bytes,
                                .alias_bytes = header.alias_bytes,
                                .temporary_bytes = header.temporary_bytes,
                                .code_bytes = header.code_bytes,
                                .estimated_cycles = header.estimated_cycles,
                                .traffic_bytes = header.traffic_bytes,
                                .kernels = header.kernels},
                    .executable = std::move(executable)};
}

void ProgramCache::store(std::string_view text, const CacheEntry& entry) const {
  if (!usable()) return;
  Header header{.fits = entry.figures.fits ? 1U : 0U,
                .argument_bytes = entry.figures.argument_bytes,
                .output_bytes = entry.figures.output_bytes,
                .alias_bytes = entry.figures.alias_bytes,
                .temporary_bytes = entry.figures.temporary_bytes,
                .code_bytes = entry.figures.code_bytes,
                .estimated_cycles = entry.figures.estimated_cycles,
                .traffic_bytes = entry.figures.traffic_bytes,
                .kernels = entry.figures.kernels};
  const std::string& body = entry.figures.fits ? entry.executable : entry.figures.refusal;
  header.checksum = checksum_of(header, body);
  try {
    AtomicFile file(path_of(text));
    file.write(std::as_bytes(std::span(&header, 1)));
    file.write(body);
    file.commit();
  } catch (const Error&) {
    return;
  }
  prune();
}

void ProgramCache::prune() const { prune_cache(folder_, capacity_bytes_, is_entry); }

}  // namespace tightfit::pjrt
