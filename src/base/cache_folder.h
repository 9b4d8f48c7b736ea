// Where what is costly to make waits for the next job: compiled programs and tokenised tables.
#pragma once

#include <cstdint>
#include <functional>

#include "base/files.h"

namespace tightfit {

// Empty for none.
Path cache_folder();

// If it is new, only this user can open it. False on a fault, which `errno` names.
bool create_private_folder(const Path& folder);

// An entry's date is that of its last use.
void mark_as_used(const Path& entry);
// Removes the entries that were used longest ago, until the rest fit. A process that has one open can still read it.
void prune_cache(const Path& folder, uint64_t capacity_bytes, const std::function<bool(const Path&)>& is_entry);

}  // namespace tightfit
