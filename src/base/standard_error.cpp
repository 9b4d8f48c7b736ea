#include "base/standard_error.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

namespace tightfit {
namespace {

std::atomic<int> users_descriptor = STDERR_FILENO;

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
  users_descriptor = copy;
  dup2(destination, STDERR_FILENO);
}

DivertedStandardError::~DivertedStandardError() {
  const int copy = standard_error();
  if (copy == STDERR_FILENO) return;
  dup2(copy, STDERR_FILENO);
  users_descriptor = STDERR_FILENO;
  close(copy);
}

}  // namespace tightfit

#ifdef __SANITIZE_ADDRESS__
// The sanitizers call these before a report, which must be seen.
extern "C" void __asan_on_error() { dup2(tightfit::standard_error(), STDERR_FILENO); }
extern "C" void __ubsan_on_report() { dup2(tightfit::standard_error(), STDERR_FILENO); }
#endif
