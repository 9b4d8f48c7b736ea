#include "backends/xla/pjrt/crash_guard.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "backends/xla/pjrt/faults.h"
#include "backends/xla/pjrt/last_words.h"
#include "base/stop.h"
#include "base/system.h"
#include "ranks/ranks.h"
#include "tightfit/process.h"

namespace tightfit::pjrt {
namespace {

#ifdef __SANITIZE_ADDRESS__
// ASan has more to say about the others.
constexpr std::array kCrashSignals = {SIGABRT, SIGILL, SIGTRAP};
#else
constexpr std::array kCrashSignals = {SIGABRT, SIGILL, SIGTRAP, SIGSEGV, SIGBUS, SIGFPE};
#endif

constexpr std::string_view kCrashRemedy =
    "Check XLA_FLAGS and LIBTPU_INIT_ARGS, or try another version of the plugin. TIGHTFIT_PLUGIN_LOG=1 shows its log.";

std::atomic<const CrashGuard*> active_guard = nullptr;
// The CUDA plugin forks, and how its children end is its own business.
std::atomic<pid_t> guarded_process = 0;

void report_if_guarded(std::string_view what_it_did) {
  const CrashGuard* guard = active_guard;
  if (guard != nullptr && getpid() == guarded_process && !end_is_intended())
    guard->end_process(what_it_did, kCrashRemedy);
}

void on_crash(int signal) {
  report_if_guarded(signal == SIGABRT ? "gave up" : signal == SIGILL ? "met an illegal instruction" : "crashed");
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void on_exit_status(int status, void* /*unused*/) {
  if (status != 0) report_if_guarded("gave up");
}

// Lets the handler run when this thread's stack has overflowed.
void provide_spare_stack() {
  static std::array<char, size_t{1} << 16U> memory;
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {.ss_sp = memory.data(), .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
}

// In the form of `error_text`, which allocates.
void write_indented(std::string_view lines, std::string_view indent) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), line.size() + 1));
    if (line.empty()) continue;
    std::array<char, 400> shown{};
    const size_t length = line.copy(shown.data(), shown.size());
    std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
    for (const std::string_view part : {indent, {shown.data(), length}, {"\n"}}) write_to_standard_error(part);
  }
}

}  // namespace

SavedSignals::SavedSignals(std::span<const int> signals) {
  for (const int signal : signals) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0) actions_.emplace_back(signal, action);
  }
}

SavedSignals::~SavedSignals() {
  for (const auto& [signal, action] : actions_) sigaction(signal, &action, nullptr);
}

std::shared_ptr<const CrashGuard> CrashGuard::hold(Platform platform) {
  static std::mutex mutex;
  static std::weak_ptr<const CrashGuard> current;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<const CrashGuard> guard = current.lock();
  if (!guard) current = guard = std::make_shared<CrashGuard>(platform);
  return guard;
}

CrashGuard::CrashGuard(Platform platform) : platform_(platform) {
  if (!process_is_dedicated()) return;
  earlier_handlers_.emplace(kCrashSignals);
  static std::once_flag once;
  std::call_once(once, [] {
    on_exit(on_exit_status, nullptr);
    static_cast<void>(std::at_quick_exit([] { report_if_guarded("gave up"); }));
    provide_spare_stack();
  });
  guarded_process = getpid();
  active_guard = this;
  struct sigaction action{};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : kCrashSignals) sigaction(signal, &action, nullptr);
}

CrashGuard::~CrashGuard() { active_guard = nullptr; }

void CrashGuard::end_process(std::string_view what_it_did, std::string_view remedy) const {
  // Replicas tend to fail together, and the first one speaks for all.
  static std::atomic_flag ending;
  if (ending.test_and_set()) {
    sleep(5);
    exit_at_once(1);
  }
  // So do hosts, and the launcher ends this one if rank 0 has the same to say.
  if (is_later_rank()) sleep(2);
  const std::string_view rank =
      is_later_rank() ? Ranks::joined()->name_of(Ranks::joined()->rank()) : std::string_view();
  // Room for the stack traces that follow a fatal message.
  static std::array<char, size_t{1} << 20U> buffer;
  // A progress line may be on show.
  const std::string_view fresh_line = isatty(standard_error()) == 1 ? "\r\x1b[K" : "";
  for (const std::string_view part : {fresh_line,
                                      {"error: "},
                                      rank,
                                      {rank.empty() ? "" : ": "},
                                      name_of(platform_),
                                      {": the plugin "},
                                      what_it_did,
                                      {".\n"}}) {
    write_to_standard_error(part);
  }
  const std::string_view words = last_words(log_.tail(buffer));
  write_indented(words, "         ");
  // XLA aborts when only some of several GPUs are full.
  const bool full = words.find("RESOURCE_EXHAUSTED") != std::string_view::npos ||
                    words.find("Out of memory") != std::string_view::npos;
  write_indented(full ? kOutOfMemoryRemedy : remedy, "       ");
  exit_at_once(full ? 3 : 1);
}

}  // namespace tightfit::pjrt

void tightfit::exit_process(int status) {
  pjrt::on_exit_status(status, nullptr);
  exit_at_once(status);
}
