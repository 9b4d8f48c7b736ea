#include "runtime/state_layout.h"

#include <algorithm>
#include <array>

namespace tightfit {
namespace {

constexpr std::array<std::string_view, 3> kNames = {"replicated", "sharded-optimizer", "fully-sharded"};

}  // namespace

std::string_view name_of(Sharding sharding) { return kNames.at(static_cast<size_t>(sharding)); }

std::optional<Sharding> sharding_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Sharding>(found - kNames.begin());
}

Type StateLayout::type_of(const Parameter& parameter, StateKind kind) const {
  const Type whole = kind == StateKind::weight ? parameter.type : parameter.state_type();
  return shards(kind) ? shard_of(whole, devices) : whole;
}

}  // namespace tightfit
