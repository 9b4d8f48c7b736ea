#include "backends/xla/memory.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace tightfit::xla {
namespace {

// A TPU stores a matrix in tiles of 8 by 128 words, transposed if that wastes less. A vector's tiles are 1 by 128.
constexpr int64_t kTileBytesHigh = 32;
constexpr int64_t kTileWidth = 128;
// The unit of a GPU's allocator.
constexpr int64_t kAllocationUnit = 256;

size_t most_live_bytes(const Program& program, pjrt::Platform platform) {
  const auto bytes_of = [&](size_t slot) {
    return array_bytes(program.slots[slot].type, program.capacity.extents, platform);
  };
  size_t most = 0;
  for (const auto& calls : program.phases) {
    std::vector<bool> made(program.slots.size());
    size_t live = 0;
    for (const Call& call : calls) {
      for (const Operand& output : call.outputs) {
        const auto* slot = std::get_if<SlotId>(&output);
        if (slot == nullptr || program.slots[slot->index].held || made[slot->index]) continue;
        made[slot->index] = true;
        live += bytes_of(slot->index);
      }
      for (const size_t slot : call.last_uses) live -= bytes_of(slot);
      most = std::max(most, live);
    }
  }
  return most;
}

}  // namespace

size_t array_bytes(const Type& type, Extents extents, pjrt::Platform platform) {
  if (platform != pjrt::Platform::tpu)
    return round_up(static_cast<int64_t>(type.plain_bytes(extents)), kAllocationUnit);
  const auto element = static_cast<int64_t>(size_of(type.dtype));
  const auto tiled = [&](int64_t height, int64_t width) {
    return round_up(height * element, height == 1 ? 4 : kTileBytesHigh) * round_up(width, kTileWidth);
  };
  return std::min(tiled(type.height(extents), type.width), tiled(type.width, type.height(extents)));
}

size_t call_bytes(const Program& program, Variant variant, const pjrt::Figures& figures, pjrt::Platform platform) {
  const Graph& graph = program.graphs.at(variant.graph);
  size_t fresh = 0;
  for (size_t output = 0; output < graph.outputs.size(); ++output) {
    if (std::ranges::count(graph.donations, output, &Update::output) > 0) continue;
    fresh += array_bytes(graph.values[graph.outputs[output]], variant.extents, platform);
  }
  return std::max(fresh, figures.output_bytes - std::min(figures.output_bytes, figures.alias_bytes)) +
         figures.temporary_bytes;
}

size_t window_bytes(const Program& program, const std::map<Variant, pjrt::Figures>& figures, pjrt::Platform platform) {
  size_t largest = 0;
  for (const auto& [variant, measured] : figures)
    largest = std::max(largest, call_bytes(program, variant, measured, platform));
  return frees_at_launch(platform) ? largest : 2 * largest;
}

// At any time a device holds what was live before its oldest unfinished call, and what the unfinished calls took.
Footprint footprint_of(const Program& program, const std::map<Variant, pjrt::Figures>& figures,
                       pjrt::Platform platform) {
  Footprint footprint{most_live_bytes(program, platform) + window_bytes(program, figures, platform)};
  for (const auto& [variant, measured] : figures) footprint.code_bytes += measured.code_bytes;
  return footprint;
}

}  // namespace tightfit::xla
