#pragma once

#include <cstddef>
#include <string>

namespace tightfit {

// The cores that this process may use: its affinity mask, capped by any CPU quota.
int available_cores();
// Those cores' share for each of so many processes, or as many of them as OMP_NUM_THREADS asks for.
int default_threads(int processes = 1);

// For bug reports: the kernel, the C library and the memory; and the processor's model.
std::string system_description();
std::string processor_name();

size_t physical_memory_bytes();
size_t resident_bytes();
// The most that has been resident, as `time -v` counts it.
size_t peak_resident_bytes();

// Hands freed heap pages back to the system, after a phase that made many small allocations.
void release_free_memory();

// Whether the program has called `dedicate_process`. Unless it has, the next two functions do nothing.
bool process_is_dedicated();
// Threads that start from now on use the first one's heap, so that what one frees another can take.
void share_one_heap();
// From now on, in the whole process, a large block comes from the system and returns to it when it is freed.
void keep_large_blocks_off_the_heap();

}  // namespace tightfit
