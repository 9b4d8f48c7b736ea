#include "backends/xla/pjrt/library.h"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>

#include "backends/xla/pjrt/faults.h"
#include "base/error.h"

namespace tightfit::pjrt {
namespace {

// The table of functions only grows, and this is the last one that is needed.
constexpr size_t kTableBytes = offsetof(PJRT_Api, PJRT_Executable_GetCompiledMemoryStats) + sizeof(void*);
constexpr int kOldestMinorVersion = 40;

// The system's loader maps a file without looking at its length, and dies on the first page that is not there.
void check_file(Platform platform, const Path& library) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(library, ignored)) refuse_library(platform, library, "there is no such file");
  const InputFile file(library);
  Elf64_Ehdr header{};
  if (file.size() >= sizeof(header)) file.read_at(0, std::as_writable_bytes(std::span(&header, 1)));
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    refuse_library(platform, library, "is not a 64-bit shared library");
  }
  const auto require = [&](uint64_t offset, uint64_t size) {
    if (offset > file.size() || size > file.size() - offset) refuse_library(platform, library, "the file is cut short");
  };
  require(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  file.read_at(header.e_phoff, std::as_writable_bytes(std::span(segments)));
  for (const Elf64_Phdr& segment : segments) require(segment.p_offset, segment.p_filesz);
}

}  // namespace

const PJRT_Api* open_library(Platform platform, const Path& library) {
  check_file(platform, library);
  // A bare name would be looked for on the loader's path.
  void* handle = dlopen(std::filesystem::absolute(library).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) refuse_library(platform, library, fmt::format("cannot be loaded ({})", dlerror()));
  const auto get_api = reinterpret_cast<const PJRT_Api* (*)()>(dlsym(handle, "GetPjrtApi"));
  const PJRT_Api* api = get_api == nullptr ? nullptr : get_api();
  if (api == nullptr) refuse_library(platform, library, "is not a PJRT plugin, since it has no GetPjrtApi");

  // The oldest tables do not even hold a version.
  if (api->struct_size < kTableBytes) refuse_library(platform, library, "the plugin is too old, and lacks functions");
  const PJRT_Api_Version& version = api->pjrt_api_version;
  if (version.major_version != PJRT_API_MAJOR || version.minor_version < kOldestMinorVersion) {
    refuse_library(platform, library,
                   fmt::format("the plugin is too {}: it has PJRT {}.{}, and tightfit needs {}.{} or a later {}.x",
                               version.major_version > PJRT_API_MAJOR ? "new" : "old", version.major_version,
                               version.minor_version, PJRT_API_MAJOR, kOldestMinorVersion, PJRT_API_MAJOR));
  }
  return api;
}

}  // namespace tightfit::pjrt

#ifdef __SANITIZE_ADDRESS__
// A plugin is never unloaded, and keeps much of what it allocates.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:xla_cpu_pjrt\nleak:xla_cuda_plugin\nleak:libtpu\n";
}
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
#endif
