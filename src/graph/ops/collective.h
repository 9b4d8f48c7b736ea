// Every device runs the same graph on values of its own, and these ops move values between them.
#pragma once

#include <array>
#include <cstdint>

#include "graph/ops/signature.h"

namespace tightfit {

// One device's part of a fixed tensor: its lines, or a vector's columns, padded with zeros and cut evenly. So the
// devices' shards, end to end, are the tensor's elements in order.
Type shard_of(const Type& whole, int64_t devices);

namespace op {

// (x) -> the sum of all devices' x
struct AllReduce {
  static constexpr const char* name = "all_reduce";
  static constexpr std::array updates = {Update{0, 0}};
  int64_t devices;
  bool operator==(const AllReduce&) const = default;
};

// (x, total) -> total + this device's shard of the sum of all devices' x
struct ReduceScatter {
  static constexpr const char* name = "reduce_scatter";
  static constexpr std::array updates = {Update{1, 0}};
  int64_t devices;
  bool operator==(const ReduceScatter&) const = default;
};

// (this device's shard) -> the whole tensor
struct AllGather {
  static constexpr const char* name = "all_gather";
  int64_t devices;
  Type whole;
  bool operator==(const AllGather&) const = default;
};

// (x) -> this device's shard of x
struct OwnShard {
  static constexpr const char* name = "own_shard";
  int64_t devices;
  bool operator==(const OwnShard&) const = default;
};

Types infer(const AllReduce& op, const Signature& in);
Types infer(const ReduceScatter& op, const Signature& in);
Types infer(const AllGather& op, const Signature& in);
Types infer(const OwnShard& op, const Signature& in);

}  // namespace op
}  // namespace tightfit
