#include "train/saved_state.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 18U;
constexpr std::array<std::string_view, kStateKinds> kKindNames = {"weight", "gradient", "first_moment",
                                                                  "second_moment"};

// Between steps every gradient is zero.
std::vector<StateId> ids_of(const Model& model, Saved what) {
  std::vector<StateId> ids;
  for (size_t index = 0; index < model.parameters.size(); ++index) {
    if (!model.parameters[index].trained) continue;
    ids.push_back({index, StateKind::weight});
    if (what == Saved::weights_and_moments)
      ids.insert(ids.end(), {{index, StateKind::first_moment}, {index, StateKind::second_moment}});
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

// Calls `move(buffer, block, offset)` for each block of the tensor in turn.
template <class Move>
void in_blocks(StateStore& store, StateId id, StateStore::Access access, Move move) {
  std::vector<std::byte> block;
  store.each_part(id, access, [&](Buffer& buffer, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += block.size()) {
      block.resize(std::min(kBlockBytes, bytes - offset));
      move(buffer, std::span(block), offset);
    }
  });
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

void write_tensors(StateWriter& file, const Model& model, StateStore& store, Saved what) {
  for (const StateId id : ids_of(model, what)) {
    in_blocks(store, id, StateStore::Access::read, [&](Buffer& buffer, std::span<std::byte> block, size_t offset) {
      buffer.read(block, offset);
      file.append(block);
    });
  }
}

void read_tensors(StateReader& file, std::span<const Json> listed, const Model& model, StateStore& store) {
  std::map<std::string, StateId> known;
  for (const StateId id : ids_of(model, Saved::weights_and_moments)) known.emplace(heading_of(model, id).dump(), id);
  for (const Json& heading : listed) {
    const auto found = known.find(heading.dump());
    if (found == known.end()) {
      refuse("{}: holds the tensor {}, which this run does not train.\nPass --overwrite to start again.",
             file.path().string(), printable(heading.dump()));
    }
    in_blocks(store, found->second, StateStore::Access::change,
              [&](Buffer& buffer, std::span<std::byte> block, size_t offset) {
                file.read(block);
                buffer.write(block, offset);
              });
  }
}

}  // namespace tightfit
