#include <csignal>
#include <cstdio>
#include <new>
#include <string>
#include <vector>

#include "commands.h"
#include "tightfit/messages.h"
#include "tightfit/tightfit.h"

namespace {

volatile std::sig_atomic_t received_signal = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

// The first signal lets the job finish its step and remove its partial files. A second one ends it at once.
void stop_gently_on(int signal) {
  struct sigaction action{};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int received) {
    received_signal = received;
    tightfit::request_stop();
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(signal, &action, nullptr);
}

int report(std::string_view message, int status) {
  static_cast<void>(std::fputs(tightfit::error_text(message).c_str(), stderr));
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  stop_gently_on(SIGINT);
  stop_gently_on(SIGTERM);
  // A closed log reader must not end hours of training.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  // So that a limit on a file's size is an error with a message.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    const auto [output, error, status] =
        tightfit::cli::run_command_line(std::vector<std::string>(argv + 1, argv + argc));
    if (std::fputs(output.c_str(), stdout) == EOF || std::fflush(stdout) != 0) {
      return report("standard output cannot be written.", 1);
    }
    return status == 0 ? 0 : report(error, status);
  } catch (const tightfit::Stopped& error) {
    return report(error.what(), 128 + received_signal);
  } catch (const tightfit::InputError& error) {
    return report(error.what(), 2);
  } catch (const tightfit::DoesNotFit& error) {
    return report(error.what(), 3);
  } catch (const std::bad_alloc&) {
    return report("there is not enough memory.\nUse a smaller model, or a lower --max-length.", 3);
  } catch (const std::exception& error) {
    return report(error.what(), 1);
  }
}
