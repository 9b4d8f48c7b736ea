#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/model.h"
#include "runtime/tensor_store.h"

namespace tightfit {

struct SlotId {
  size_t index;
  bool operator==(const SlotId&) const = default;
};

// A tensor that passes between calls.
struct Slot {
  Type type;
  // A held slot has a buffer of its own. A temporary one lives from its first call to its last, within one phase.
  bool held = false;
  std::optional<uint32_t> constant;
  std::optional<size_t> packs;  // the parameter whose packed weight it holds from batch to batch
  bool borrowed = false;        // another program holds that weight, and keeps it up to date
};

using Operand = std::variant<SlotId, StateId>;

// What a call is for, as a profile names it.
struct Purpose {
  std::string_view part;
  std::string_view pass;
  size_t stage = 0;
};
Purpose purpose_of(const Model& model, size_t stage, std::string_view pass);

struct Call {
  size_t graph;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<size_t> last_uses;  // temporary slots that are dead after this call
  Purpose purpose;
  bool ends_step = false;  // it is made only for a step's last micro-batch
};

enum class Phase : uint8_t {
  load,    // at the start, and whenever the frozen weights have changed
  setup,   // after that, and whenever the trained weights have changed
  batch,   // for each micro-batch
  update,  // after a step's last micro-batch
};

struct Capacity {
  Extents extents;
  int64_t longest_row = 0;
  // Where shapes are costly, a batch has one of these few, and none has more tokens or rows than `extents`.
  std::vector<Extents> shapes;
};

// A schedule of calls to a few graphs. It says everything about a step but the device.
struct Program {
  std::vector<Graph> graphs;
  std::vector<Slot> slots;
  std::map<Port, SlotId> ports;
  std::array<std::vector<Call>, 4> phases;
  Capacity capacity;

  const std::vector<Call>& calls(Phase phase) const { return phases.at(static_cast<size_t>(phase)); }
};

// Collects calls into a Program.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(const Capacity& capacity) { program_.capacity = capacity; }

  SlotId slot(const Slot& slot);
  SlotId port(Port port, const Type& type);
  // Of the calls that follow.
  Purpose& purpose() { return purpose_; }
  // An operand that is both an input and an output is donated. Equal graphs are kept once.
  void call(Phase phase, Graph graph, std::vector<Operand> inputs, std::vector<Operand> outputs);
  // Likewise, for the last micro-batch of a step alone.
  void call_at_end_of_step(Graph graph, std::vector<Operand> inputs, std::vector<Operand> outputs);
  Program finish() &&;

 private:
  Program program_;
  Purpose purpose_;
};

}  // namespace tightfit
