#include "base/reading_budget.h"

#include <algorithm>
#include <atomic>
#include <limits>

#include "base/error.h"
#include "base/machine_limits.h"
#include "base/sizes.h"
#include "base/system.h"

namespace tightfit {
namespace {

// Whatever a process holds beyond this when a job starts belongs to the program that called the library.
constexpr size_t kOwnStartingBytes = 48 * kMebibyte;

std::atomic<size_t> limit = std::numeric_limits<size_t>::max();

}  // namespace

ReadingBudget::ReadingBudget(const std::string& memory) : outer_limit_(limit) {
  const size_t resident = resident_bytes();
  const std::optional<size_t> wanted = parse_size(memory);
  limit = wanted ? *wanted + resident - std::min(resident, kOwnStartingBytes)
                 : resident + read_memory_limits("/").available_bytes;
}

ReadingBudget::~ReadingBudget() { limit = outer_limit_; }

void require_room(size_t bytes, const std::function<std::string()>& what) {
  if (bytes < kLeastCheckedBytes || resident_bytes() + bytes <= limit) return;
  release_free_memory();
  if (resident_bytes() + bytes > limit) refuse_to_read(what(), bytes, limit);
}

void refuse_to_read(std::string_view what, size_t bytes, size_t budget) {
  throw DoesNotFit(
      fmt::format("{} needs at least {} more to be read, and the job may use only {} in all.\nRaise --memory, or "
                  "shorten the input.",
                  what, format_bytes(bytes), format_bytes(budget)));
}

}  // namespace tightfit
