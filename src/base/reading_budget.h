// Holds a job to --memory while it reads its tables, which is before it has a plan.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "base/sizes.h"

namespace tightfit {

// Smaller amounts are left to the plan, whose refusal lists every item.
inline constexpr size_t kLeastCheckedBytes = 4 * kMebibyte;

// While one of these lives, `require_room` keeps the process inside its limit.
class ReadingBudget {
 public:
  // `memory` is --memory. Without it, the limit is what the machine has available.
  explicit ReadingBudget(const std::string& memory);
  ReadingBudget(const ReadingBudget&) = delete;
  ReadingBudget& operator=(const ReadingBudget&) = delete;
  ~ReadingBudget();

 private:
  size_t outer_limit_;
};

// Call this before taking memory in proportion to the input. It throws `DoesNotFit` if so many more bytes would take
// the process past its limit. `what` names the input, as in `train.csv, line 7: the row`.
void require_room(size_t bytes, const std::function<std::string()>& what);
// Throws that error.
[[noreturn]] void refuse_to_read(std::string_view what, size_t bytes, size_t budget);

}  // namespace tightfit
