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

// A run of a tensor's lines.
struct Piece {
  Type type;
  int64_t first_line;
};
// A tensor is cut into pieces of a few MiB.
int32_t count_pieces(const Type& whole);
Piece piece_of(const Type& whole, int32_t piece);

// How weights, gradients and moments lie on the devices.
struct StateLayout {
  Sharding sharding = Sharding::replicated;
  int64_t devices = 1;

  bool shards(StateKind kind) const {
    return sharding == Sharding::full || (sharding == Sharding::optimizer && !holds_weights(kind));
  }
  // What one device holds.
  Type type_of(const Parameter& parameter, StateKind kind) const;
  Spread spread_of(StateKind kind) const { return shards(kind) ? Spread::split : Spread::same; }
};

}  // namespace tightfit
