#include "backends/xla/pjrt/kernel_traffic.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <vector>

#include "base/protobuf.h"

namespace tightfit::pjrt {
namespace {

using protobuf::Message;

// Field numbers of XLA's HloModuleProtoWithConfig, HloModuleProto, HloComputationProto, HloInstructionProto and
// ShapeProto.
constexpr int kModule = 1;
constexpr int kComputations = 3, kEntryId = 6;
constexpr int kInstructions = 2, kComputationId = 5;
constexpr int kOpcode = 2, kShape = 3, kId = 35, kOperandIds = 36, kCalledIds = 38;
constexpr int kElementType = 2, kDimensions = 3, kTupleShapes = 4;

// By XLA's PrimitiveType, up to BF16. We compute nothing in S8 or U8, so those are scratch space, and count as nothing.
constexpr std::array<int64_t, 17> kElementBytes = {0, 1, 0, 2, 4, 8, 0, 2, 4, 8, 2, 4, 8, 0, 0, 8, 2};

bool launches_nothing(std::string_view opcode) {
  static const std::set<std::string_view> names = {"parameter", "constant",    "tuple",     "get-tuple-element",
                                                   "bitcast",   "opt-barrier", "after-all", "add-dependency"};
  return names.contains(opcode) || opcode.ends_with("-done");
}

int64_t bytes_of(const Message& shape) {
  const uint64_t type = shape.number(kElementType);
  int64_t bytes = type < kElementBytes.size() ? kElementBytes.at(type) : 0;
  for (const uint64_t size : shape.numbers(kDimensions)) bytes *= static_cast<int64_t>(size);
  for (const Message& part : shape.messages(kTupleShapes)) bytes += bytes_of(part);
  return bytes;
}

void add_computation(const std::vector<Message>& computations, uint64_t id, KernelTraffic& total) {
  const auto found = std::ranges::find(computations, id, [](const Message& one) { return one.number(kComputationId); });
  if (found == computations.end()) return;
  // Later versions put the computation's id in the upper half of an instruction's, but not of an operand's.
  std::map<uint32_t, int64_t> sizes;
  for (const Message& instruction : found->messages(kInstructions)) {
    const int64_t result = sizes[static_cast<uint32_t>(instruction.number(kId))] =
        bytes_of(Message(instruction.text(kShape)));
    const std::string_view opcode = instruction.text(kOpcode);
    if (opcode == "call") {
      // It holds the kernels of a CUDA graph.
      add_computation(computations, instruction.number(kCalledIds), total);
    } else if (!launches_nothing(opcode)) {
      const std::vector<uint64_t> operands = instruction.numbers(kOperandIds);
      for (const uint32_t operand : std::set<uint32_t>(operands.begin(), operands.end())) total.bytes += sizes[operand];
      total.bytes += result;
      ++total.kernels;
    }
  }
}

}  // namespace

KernelTraffic kernel_traffic(std::string_view program) {
  const Message module(Message(program).text(kModule));
  KernelTraffic total;
  add_computation(module.messages(kComputations), module.number(kEntryId), total);
  return total;
}

}  // namespace tightfit::pjrt
