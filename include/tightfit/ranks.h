// For a front end that a launcher such as mpiexec or srun may have started.
#pragma once

#include <string_view>

namespace tightfit {

// Joins the launcher's other processes through MPI, if there are any, and refuses those of another version or command.
// From then on `train`, `pretrain`, `plan`, `predict` and `evaluate` are jobs that all ranks must call, and only rank 0
// prints and writes. Each rank must end with `show_answer`, which on an error ends them all.
void join_ranks(std::string_view command);

// Also true of a process that is alone.
bool is_first_rank();

}  // namespace tightfit
