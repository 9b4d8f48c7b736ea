#include "ranks/launch.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "base/files.h"
#include "base/variables.h"

namespace tightfit {
namespace {

using Names = std::vector<std::string>;

Names sonames_for(std::string_view variable) {
  const std::string open_mpi = "libmpi.so.40";
  if (variable == "OMPI_COMM_WORLD_SIZE") return {open_mpi};
  // Under Slurm either may be meant, and Open MPI is the one that speaks PMIx.
  Names names = {"libmpi.so.12", "libmpich.so.12"};
  names.insert(variable_text("PMIX_RANK").empty() ? names.end() : names.begin(), open_mpi);
  return names;
}

pid_t parent_of(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("PPid:")) return std::stoi(line.substr(line.find(':') + 1));
  }
  return 0;
}

// The library beside the launcher is the one that matches it, and in a conda environment is on no search path.
Names beside_ancestors(const Names& sonames) {
  Names paths;
  for (pid_t process = getppid(); process > 1; process = parent_of(process)) {
    std::error_code error;
    const Path program = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", process), error);
    if (error) continue;
    for (const std::string& soname : sonames) {
      const Path library = program.parent_path().parent_path() / "lib" / soname;
      if (exists(library, error)) paths.push_back(library);
    }
  }
  return paths;
}

}  // namespace

std::optional<Launch> find_launch() {
  const std::string chosen = variable_text("TIGHTFIT_MPI");
  if (chosen == "none") return std::nullopt;
  // Slurm's comes last, since mpiexec starts its own helpers with srun.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string count = variable_text(name);
    if (count.empty()) continue;
    Launch launch{static_cast<int>(std::strtol(count.c_str(), nullptr, 10)), name, {chosen}};
    if (launch.processes <= 1) return std::nullopt;
    if (!chosen.empty()) return launch;
    const Names sonames = sonames_for(name);
    launch.libraries = beside_ancestors(sonames);
    launch.libraries.insert(launch.libraries.end(), sonames.begin(), sonames.end());
    return launch;
  }
  return std::nullopt;
}

}  // namespace tightfit
