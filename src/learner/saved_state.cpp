#include "learner/saved_state.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/wording.h"
#include "learner/whole_state.h"

namespace tightfit {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 18U;
constexpr std::array<std::string_view, kStateKinds> kKindNames = {"weight", "gradient", "first_moment", "second_moment",
                                                                  "average"};

// Between steps every gradient is zero.
std::vector<StateId> ids_of(const Model& model, Saved what) {
  std::vector<StateId> ids;
  for (size_t index = 0; index < model.parameters.size(); ++index) {
    if (!model.parameters[index].trained) continue;
    ids.push_back({index, StateKind::weight});
    if (what != Saved::weights_and_moments) continue;
    for (const StateKind kind : model.optimizer_state) ids.push_back({index, kind});
  }
  return ids;
}

Type plain_type(const Model& model, StateId id) {
  return StateLayout{}.type_of(model.parameters[id.parameter], id.kind);
}

Json heading_of(const Model& model, StateId id) {
  const Type type = plain_type(model, id);
  return Json::Array{model.parameters[id.parameter].name, kKindNames.at(static_cast<size_t>(id.kind)),
                     name_of(type.dtype), type.fixed_height, type.width};
}

enum class Access : uint8_t { read, change };

// Calls `move(buffer, block, offset)` for each block of the tensor in turn. The plan may have room for only a piece.
template <class Move>
void in_blocks(WholeState& state, const Model& model, StateId id, Access access, Move move) {
  const Type whole = plain_type(model, id);
  const bool in_pieces = state.is_streamed(id);
  std::vector<std::byte> block;
  for (int32_t piece = 0; piece < (in_pieces ? count_pieces(whole) : 1); ++piece) {
    if (in_pieces) id.piece = piece;
    Buffer& buffer = state.fetch(id);
    const size_t bytes = piece_of(whole, id.piece).type.plain_bytes({});
    for (size_t offset = 0; offset < bytes; offset += block.size()) {
      block.resize(std::min(kBlockBytes, bytes - offset));
      move(buffer, std::span(block), offset);
    }
    if (access == Access::change) state.write_back(id);
    state.release(id);
  }
}

}  // namespace

uint64_t saved_bytes(const Model& model, Saved what) {
  uint64_t bytes = 0;
  for (const StateId id : ids_of(model, what)) bytes += plain_type(model, id).plain_bytes({});
  return bytes;
}

Json list_tensors(const Model& model, Saved what) {
  Json::Array list;
  for (const StateId id : ids_of(model, what)) list.push_back(heading_of(model, id));
  return list;
}

void write_tensors(StateWriter& file, const Model& model, WholeState& state, Saved what) {
  for (const StateId id : ids_of(model, what)) {
    in_blocks(state, model, id, Access::read, [&](Buffer& buffer, std::span<std::byte> block, size_t offset) {
      buffer.read(block, offset);
      file.append(block);
    });
  }
}

void read_tensors(StateReader& file, std::span<const Json> listed, const Model& model, WholeState& state) {
  std::map<std::string, StateId> known;
  for (const StateId id : ids_of(model, Saved::weights_and_moments)) known.emplace(heading_of(model, id).dump(), id);
  for (const Json& heading : listed) {
    const auto found = known.find(heading.dump());
    if (found == known.end()) {
      refuse("{}: holds the tensor {}, which this run does not train.\nPass --overwrite to start again.",
             file.path().string(), printable(heading.dump()));
    }
    in_blocks(state, model, found->second, Access::change,
              [&](Buffer& buffer, std::span<std::byte> block, size_t offset) {
                file.read(block);
                buffer.write(block, offset);
              });
  }
}

}  // namespace tightfit
