#include "backends/cpu/integers/products.h"

#include "backends/cpu/parallel.h"

namespace tightfit::cpu {
namespace {

// A task's part of the right factor is about 200 KB a pass, and so fits in the second cache.
constexpr int64_t kTaskRightGroups = 8;
constexpr int64_t kTaskLeftGroups = 16;

void multiply_parts(const Quantised& left, const Quantised& right, const float* bias, bool adds, const Matrix& result) {
  const int64_t down = divide_up(left.groups(), kTaskLeftGroups);
  const Vnni vnni = this_processor().vnni;
  parallel_for(
      down * divide_up(right.groups(), kTaskRightGroups),
      [&](int64_t task, int /*thread*/) {
        const int64_t first_left = task % down * kTaskLeftGroups;
        const int64_t first_right = task / down * kTaskRightGroups;
        kernel::multiply_part(
            {&left, &right, first_left, std::min(left.groups(), first_left + kTaskLeftGroups), first_right,
             std::min(right.groups(), first_right + kTaskRightGroups), bias, adds, result},
            vnni);
      },
      Tasks::uneven);
}

}  // namespace

void quantise(const Matrix& x, const Quantised& to) {
  if (!to.has_columns()) {
    parallel_for(to.groups(), [&](int64_t group, int /*thread*/) { kernel::quantise_lines(x, group, to); });
    return;
  }
  const int64_t across = divide_up(x.width, kernel::kQuantisedColumns);
  parallel_for(across * to.blocks(), [&](int64_t task, int /*thread*/) {
    kernel::quantise_columns(x, task % across * kernel::kQuantisedColumns, task / across, to);
  });
}

void multiply(const Quantised& left, const Quantised& right, const float* bias, const Matrix& result) {
  multiply_parts(left, right, bias, false, result);
}

void add_product(const Quantised& left, const Quantised& right, const Matrix& result) {
  multiply_parts(left, right, nullptr, true, result);
}

}  // namespace tightfit::cpu
