// What a launcher such as mpiexec or srun has told this process.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tightfit {

struct Launch {
  int processes = 1;
  std::string variable;                // that gave their number
  std::vector<std::string> libraries;  // names or paths to try, in order
};

// Nothing for a process that is alone, or that TIGHTFIT_MPI=none keeps to itself.
std::optional<Launch> find_launch();

}  // namespace tightfit
