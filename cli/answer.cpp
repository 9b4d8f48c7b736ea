#include "answer.h"

#include <csignal>
#include <new>

#include "tightfit/messages.h"
#include "tightfit/tightfit.h"

namespace tightfit::cli {
namespace {

// A request that another rank has passed on comes with no signal.
volatile std::sig_atomic_t received_signal = SIGTERM;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

}  // namespace

void stop_gently_on(int signal) {
  struct sigaction action{};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int received) {
    received_signal = received;
    request_stop();
  };
  // A terminal that closes sends SIGHUP twice, once by the system and once by its shell.
  action.sa_flags = static_cast<int>(signal == SIGHUP ? SA_RESTART : SA_RESETHAND | SA_RESTART);
  sigaction(signal, &action, nullptr);
}

int answer_for(const std::function<Answer()>& job) try {
  const Answer answer = job();
  return show_answer(answer.status, answer.output, answer.error);
} catch (const Stopped& error) {
  return show_answer(128 + received_signal, "", error.what());
} catch (const InputError& error) {
  return show_answer(2, "", error.what());
} catch (const DoesNotFit& error) {
  return show_answer(3, "", error.what());
} catch (const std::bad_alloc&) {
  return show_answer(3, "", "there is not enough memory.\nUse a smaller model, or a lower --max-length.");
} catch (const std::exception& error) {
  return show_answer(1, "", error.what());
}

}  // namespace tightfit::cli
