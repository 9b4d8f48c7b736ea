#include "runtime/state_layout.h"

#include <algorithm>
#include <array>

#include "base/arithmetic.h"

namespace tightfit {
namespace {

constexpr std::array<std::string_view, 3> kNames = {"replicated", "sharded-optimizer", "fully-sharded"};
constexpr int64_t kPieceElements = int64_t{1} << 21U;

int64_t lines_in_a_piece(const Type& whole) { return divide_up(kPieceElements, whole.width); }

}  // namespace

std::string_view name_of(Sharding sharding) { return kNames.at(static_cast<size_t>(sharding)); }

std::optional<Sharding> sharding_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Sharding>(found - kNames.begin());
}

int32_t count_pieces(const Type& whole) {
  return static_cast<int32_t>(divide_up(whole.fixed_height, lines_in_a_piece(whole)));
}

Piece piece_of(const Type& whole, int32_t piece) {
  if (piece == StateId::kWhole) return {whole, 0};
  const int64_t lines = lines_in_a_piece(whole);
  return {Type::fixed(whole.dtype, std::min(lines, whole.fixed_height - piece * lines), whole.width), piece * lines};
}

Type StateLayout::type_of(const Parameter& parameter, StateKind kind) const {
  const Type whole = holds_weights(kind) ? parameter.type : parameter.state_type();
  return shards(kind) ? shard_of(whole, devices) : whole;
}

}  // namespace tightfit
