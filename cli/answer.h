#pragma once

#include <functional>
#include <string>

namespace tightfit::cli {

// A command may have a result to print and still fail.
struct Answer {
  std::string output;
  std::string error;
  int status = 0;
};

// The first such signal lets the job finish its step and remove its partial files. A second one ends it at once.
void stop_gently_on(int signal);

// Runs a job and shows its answer, or what it threw. Gives the exit status.
int answer_for(const std::function<Answer()>& job);

}  // namespace tightfit::cli
