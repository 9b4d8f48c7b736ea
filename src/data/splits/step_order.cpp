#include "data/splits/step_order.h"

#include <algorithm>
#include <utility>

namespace tightfit {

StepOrder::StepOrder(std::vector<uint32_t> rows, int64_t batch_size, std::optional<uint64_t> seed)
    : rows_(std::move(rows)), batch_size_(std::min<int64_t>(batch_size, std::ssize(rows_))), seed_(seed) {}

std::span<const uint32_t> StepOrder::rows_of(int64_t step) {
  if (const int64_t epoch = step / steps_per_epoch(); epoch != epoch_) {
    epoch_ = epoch;
    epoch_rows_ = rows_;
    if (seed_) shuffle(derive(stream_key(*seed_, "shuffle"), static_cast<uint64_t>(epoch)), epoch_rows_);
  }
  const auto rest = std::span(epoch_rows_).subspan(static_cast<size_t>(step % steps_per_epoch() * batch_size_));
  return rest.first(std::min(rest.size(), static_cast<size_t>(batch_size_)));
}

}  // namespace tightfit
