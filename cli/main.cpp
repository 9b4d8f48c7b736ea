#include <unistd.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "commands.h"
#include "tightfit/process.h"

// This replaces the C library's for the whole program. XLA ends this way on a flag that it does not know, and no
// handler would run, so the reason would be lost with the plugin's log.
extern "C" void _exit(int status) { tightfit::exit_process(status); }

int main(int argc, char** argv) {
  namespace cli = tightfit::cli;
  tightfit::dedicate_process();
  cli::stop_gently_on(SIGINT);
  cli::stop_gently_on(SIGTERM);
  cli::stop_gently_on(SIGHUP);
  // A closed log reader must not end hours of training.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  // So that a limit on a file's size is an error with a message.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  std::optional<tightfit::LaunchScope> launch;
  return cli::answer_for(
      [&] { return cli::run_command_line(std::vector<std::string>(argv + 1, argv + argc), launch); });
}
