#include "backends/xla/pjrt/kernel_traffic.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/protobuf.h"

namespace tightfit::pjrt {
namespace {

using protobuf::bytes_field;
using protobuf::number_field;
using protobuf::varint;

constexpr int kS8 = 2, kF16 = 10, kF32 = 11, kTuple = 13;

std::string matrix(int type, int height, int width) {
  return number_field(2, type) + bytes_field(3, varint(height) + varint(width));
}

std::string instruction(uint64_t id, const char* opcode, const std::string& shape,
                        const std::vector<int>& operands = {}, int called = 0) {
  std::string text = bytes_field(2, opcode) + bytes_field(3, shape) + number_field(35, id) + number_field(38, called);
  for (const int operand : operands) text += number_field(36, operand);
  return bytes_field(2, text);
}

// A product with scratch space, and then a CUDA graph of one kernel that reads its result twice.
std::string program() {
  const std::string result = matrix(kF32, 200, 3);
  const std::string graph =
      instruction(1, "parameter", result) + instruction(2, "fusion", matrix(kF16, 200, 3), {1, 1});
  const uint64_t entry = uint64_t{8} << 32U;
  const std::string main =
      instruction(entry + 1, "parameter", matrix(kF16, 200, 5)) +
      instruction(entry + 2, "custom-call",
                  number_field(2, kTuple) + bytes_field(4, result) + bytes_field(4, matrix(kS8, 1000, 1)), {1}) +
      instruction(entry + 3, "get-tuple-element", result, {2}) +
      instruction(entry + 4, "call", matrix(kF16, 200, 3), {3}, 7);
  return bytes_field(
      1, bytes_field(3, graph + number_field(5, 7)) + bytes_field(3, main + number_field(5, 8)) + number_field(6, 8));
}

TEST(KernelTraffic, CountsEachKernelsOperandsAndResultsOnce) {
  const KernelTraffic traffic = kernel_traffic(program());
  EXPECT_EQ(traffic.kernels, 2);
  EXPECT_EQ(traffic.bytes, (2000 + 2400) + (2400 + 1200));
}

TEST(KernelTraffic, AProgramThatIsCutShortHasNoKernels) {
  const std::string whole = program();
  for (size_t size = 0; size < whole.size(); ++size) EXPECT_EQ(kernel_traffic(whole.substr(0, size)).kernels, 0);
}

}  // namespace
}  // namespace tightfit::pjrt
