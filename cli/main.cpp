#include <csignal>
#include <string>
#include <vector>

#include "commands.h"

int main(int argc, char** argv) {
  namespace cli = tightfit::cli;
  cli::stop_gently_on(SIGINT);
  cli::stop_gently_on(SIGTERM);
  cli::stop_gently_on(SIGHUP);
  // A closed log reader must not end hours of training.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  // So that a limit on a file's size is an error with a message.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  return cli::answer_for([&] { return cli::run_command_line(std::vector<std::string>(argv + 1, argv + argc)); });
}
