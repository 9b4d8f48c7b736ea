#include "api/devices.h"

#include <fmt/format.h>

#include "backends/cpu/cpu_backend.h"
#include "base/system.h"
#include "base/wording.h"

namespace tightfit {
namespace {

DType precision_of(const Resources& resources) {
  if (resources.precision == "f32") return DType::f32;
  return resources.precision == "bf16" || cpu_has_bf16() ? DType::bf16 : DType::f32;
}

}  // namespace

int thread_count(std::optional<int64_t> wanted) { return wanted ? static_cast<int>(*wanted) : available_threads(); }

Compute open_device(const Resources& resources) {
  const int threads = thread_count(resources.threads);
  return {make_cpu_backend({.threads = threads}), "cpu", precision_of(resources), threads};
}

void report_device(const Resources& resources, Observer& observer) {
  observer.fact("device",
                fmt::format("cpu, {}, {}", counted(thread_count(resources.threads), "thread"), cpu_instruction_set()));
  observer.fact("precision", name_of(precision_of(resources)));
  if (precision_of(resources) == DType::bf16 && !cpu_has_bf16()) {
    observer.note("This processor has no bf16 matmul, so --precision f32 is faster.");
  }
}

}  // namespace tightfit
