#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graph/model.h"
#include "runtime/tensor_store.h"

namespace tightfit {

// Which state is cut into a shard for each device.
enum class Sharding : uint8_t {
  replicated,  // none
  optimizer,   // gradients and moments
  full         // weights too, which each call gathers for itself
};

// As --layout spells them.
std::string_view name_of(Sharding sharding);
std::optional<Sharding> sharding_named(std::string_view name);

// How weights, gradients and moments lie on the devices.
struct StateLayout {
  Sharding sharding = Sharding::replicated;
  int64_t devices = 1;

  bool shards(StateKind kind) const {
    return sharding == Sharding::full || (sharding == Sharding::optimizer && kind != StateKind::weight);
  }
  // What one device holds.
  Type type_of(const Parameter& parameter, StateKind kind) const;
  Spread spread_of(StateKind kind) const { return shards(kind) ? Spread::split : Spread::same; }
};

}  // namespace tightfit
