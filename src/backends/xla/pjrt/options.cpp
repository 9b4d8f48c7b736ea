#include "backends/xla/pjrt/options.h"
#include "base/protobuf.h"

#include <string_view>

namespace tightfit::pjrt {
namespace {

using protobuf::bytes_field;
using protobuf::number_field;
using protobuf::varint;

PJRT_NamedValue named_value(const std::string& name, const OptionValue& value) {
  PJRT_NamedValue named{.struct_size = sizeof(named), .name = name.data(), .name_size = name.size(), .value_size = 1};
  if (const auto* text = std::get_if<std::string>(&value)) {
    named.type = PJRT_NamedValue_kString;
    named.string_value = text->data();
    named.value_size = text->size();
  } else if (const auto* list = std::get_if<std::vector<int64_t>>(&value)) {
    named.type = PJRT_NamedValue_kInt64List;
    named.int64_array_value = list->data();
    named.value_size = list->size();
  } else if (const auto* integer = std::get_if<int64_t>(&value)) {
    named.type = PJRT_NamedValue_kInt64;
    named.int64_value = *integer;
  } else if (const auto* real = std::get_if<float>(&value)) {
    named.type = PJRT_NamedValue_kFloat;
    named.float_value = *real;
  } else {
    named.type = PJRT_NamedValue_kBool;
    named.bool_value = std::get<bool>(value);
  }
  return named;
}

}  // namespace

std::vector<PJRT_NamedValue> named_values(const Options& options) {
  std::vector<PJRT_NamedValue> values;
  values.reserve(options.size());
  for (const auto& [name, value] : options) values.push_back(named_value(name, value));
  return values;
}

std::string compile_options(std::span<const int> device_ids) {
  // Field numbers of XLA's DeviceAssignmentProto, ExecutableBuildOptionsProto and CompileOptionsProto.
  constexpr int kReplicaCount = 1, kComputationCount = 2, kComputationDevices = 3, kReplicaDeviceIds = 1;
  constexpr int kDeviceOrdinal = 1, kNumReplicas = 4, kNumPartitions = 5, kDeviceAssignment = 9;
  constexpr int kBuildOptions = 3;
  // Leaving the field out would name device 0.
  constexpr auto kNoOrdinal = static_cast<uint64_t>(-1);

  std::string ids;
  for (const int id : device_ids) ids += varint(id);
  const std::string assignment = number_field(kReplicaCount, device_ids.size()) + number_field(kComputationCount, 1) +
                                 bytes_field(kComputationDevices, bytes_field(kReplicaDeviceIds, ids));
  return bytes_field(kBuildOptions, number_field(kDeviceOrdinal, kNoOrdinal) +
                                        number_field(kNumReplicas, device_ids.size()) +
                                        number_field(kNumPartitions, 1) + bytes_field(kDeviceAssignment, assignment));
}

PJRT_Program stablehlo_program(const std::string& text) {
  constexpr std::string_view kFormat = "mlir";
  // The same struct is an output elsewhere, which is why its code is not const.
  return {.struct_size = sizeof(PJRT_Program),
          .code = const_cast<char*>(text.data()),
          .code_size = text.size(),
          .format = kFormat.data(),  // NOLINT(bugprone-suspicious-stringview-data-usage): its size follows
          .format_size = kFormat.size()};
}

}  // namespace tightfit::pjrt
