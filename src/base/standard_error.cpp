#include "base/standard_error.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>

namespace tightfit {
namespace {

std::atomic<int> users_descriptor = STDERR_FILENO;

void move_standard_error(int descriptor) {
  users_descriptor = descriptor;
#ifdef __SANITIZE_ADDRESS__
  // The sanitizers' reports must still be seen. ASan's runtime comes first, and UBSan's has a setting of its own.
  for (void* runtime : {RTLD_DEFAULT, dlopen("libubsan.so.1", RTLD_LAZY | RTLD_NOLOAD)}) {
    reinterpret_cast<void (*)(intptr_t)>(dlsym(runtime, "__sanitizer_set_report_fd"))(descriptor);
  }
#endif
}

}  // namespace

int standard_error() { return users_descriptor; }

void write_to_standard_error(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(standard_error(), text.data(), text.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return;
    text.remove_prefix(static_cast<size_t>(count));
  }
}

DivertedStandardError::DivertedStandardError(int destination) {
  const int copy = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy < 0) return;
  move_standard_error(copy);
  dup2(destination, STDERR_FILENO);
}

DivertedStandardError::~DivertedStandardError() {
  const int copy = standard_error();
  if (copy == STDERR_FILENO) return;
  dup2(copy, STDERR_FILENO);
  move_standard_error(STDERR_FILENO);
  close(copy);
}

}  // namespace tightfit
