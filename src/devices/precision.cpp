#include "devices/precision.h"
#include "base/error.h"

namespace tightfit {

void check_precision(const Resources& resources, const DeviceName& name) {
  const std::string& precision = resources.precision;
  if (!name.platform && precision == name_of(DType::f16))
    refuse("--precision f16: is for GPUs, and this job is on the CPU.\nLeave it out, or pass f32, bf16 or int16.");
  if (name.platform && (precision == name_of(DType::i16) || precision == name_of(DType::i8))) {
    refuse(
        "--precision {}: is only for --device cpu, and this job is on another device.\nLeave it out, or pass --device "
        "cpu.",
        precision);
  }
}

DType precision_for(const Resources& resources, const OpenedDevice& device, const std::string& earlier) {
  const std::string& wanted = resources.precision == "auto" && !device.platform ? earlier : resources.precision;
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16, DType::i16, DType::i8}) {
    if (wanted == name_of(dtype)) return dtype;
  }
  return device.default_precision();
}

void report_precision(DType precision, const OpenedDevice& device, Observer& observer) {
  observer.fact("precision", name_of(precision));
  if (precision == DType::f32 || device.platform == pjrt::Platform::cpu) return;
  // Each of these still computes the right thing, through f32.
  if (precision == DType::bf16 && !device.has_bf16) {
    observer.note(fmt::format("This {} has no bf16 matmul, so --precision {} is faster.",
                              device.platform ? "GPU" : "processor", name_of(device.default_precision())));
  } else if (precision == DType::i16 && !device.gains_by_int16) {
    observer.note("This processor is not known to multiply int16 any faster than f32.");
  } else if (precision == DType::f16 && device.platform == pjrt::Platform::cuda && !device.has_f16) {
    observer.note("This GPU has no f16 matmul, so --precision f32 is no slower.");
  } else if (precision == DType::f16 && device.platform == pjrt::Platform::tpu) {
    observer.note("A TPU has no f16 matmul, so --precision bf16 is faster.");
  }
}

}  // namespace tightfit
