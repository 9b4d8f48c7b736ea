#include "backends/cpu/layout.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "backends/cpu/arena.h"

namespace tightfit::cpu {
namespace {

// Memory that one value holds, or a chain of values that each overwrite the one before.
struct Storage {
  Lifetime lifetime;
  std::optional<size_t> input;
  std::optional<size_t> output;
};

std::optional<size_t> position(const std::vector<ValueId>& values, ValueId value) {
  const auto found = std::ranges::find(values, value);
  return found == values.end() ? std::nullopt : std::optional<size_t>(found - values.begin());
}

// Elementwise ops need not overwrite an input, but doing so keeps their data in the cache.
std::vector<Update> overwrites(const Node& node) {
  if (std::holds_alternative<op::Add>(node.op)) return {{0, 0}, {1, 0}};
  const bool elementwise = std::holds_alternative<op::Dropout>(node.op) ||
                           std::holds_alternative<op::Activate>(node.op) ||
                           std::holds_alternative<op::ActivateGrad>(node.op) ||
                           std::holds_alternative<op::GateGrad>(node.op) || std::holds_alternative<op::Rotate>(node.op);
  return elementwise ? std::vector<Update>{{0, 0}} : node.updates();
}

class GraphPlanner {
 public:
  GraphPlanner(const Graph& graph, const SizeOf& size_of) : graph_(&graph), owner_(graph.values.size()) {
    std::iota(owner_.begin(), owner_.end(), 0);
    for (const ValueId value : owner_) {
      storage_.push_back(
          {{size_of(graph.values[value])}, position(graph.inputs, value), position(graph.outputs, value)});
    }
    for (size_t time = 0; time < graph.nodes.size(); ++time) {
      for (const ValueId input : graph.nodes[time].inputs) storage_[input].lifetime.last = time;
      for (const ValueId output : graph.nodes[time].outputs)
        storage_[output].lifetime.first = storage_[output].lifetime.last = time;
    }
  }

  GraphLayout plan() && {
    GraphLayout layout{.nodes = std::vector<NodeLayout>(graph_->nodes.size())};
    for (size_t time = 0; time < graph_->nodes.size(); ++time) {
      const Node& node = graph_->nodes[time];
      for (const Update& update : overwrites(node)) try_to_overwrite(node, update, time);
      for (const Update& update : node.updates()) {
        if (owner_[node.inputs[update.input]] != owner_[node.outputs[update.output]])
          layout.nodes[time].copies.push_back(update);
      }
    }

    std::vector<Lifetime> lifetimes(storage_.size());
    for (const ValueId owner : owner_) {
      if (!storage_[owner].input && !storage_[owner].output) lifetimes[owner] = storage_[owner].lifetime;
    }
    const Placement placement = place(lifetimes);
    layout.bytes = placement.bytes;
    for (size_t value = 0; value < owner_.size(); ++value) {
      const Storage& storage = storage_[owner_[value]];
      Home home{Home::Kind::arena, placement.offsets[owner_[value]]};
      if (storage.input) home = {Home::Kind::input, *storage.input};
      if (storage.output) home = {Home::Kind::output, *storage.output};
      layout.homes.push_back(home);
      if (lifetimes[value].bytes > 0)
        layout.nodes[lifetimes[value].last].dead_after.push_back({home.at, lifetimes[value].bytes});
    }
    return layout;
  }

 private:
  std::optional<size_t> donated_to(size_t input) const {
    const auto found = std::ranges::find(graph_->donations, input, &Update::input);
    return found == graph_->donations.end() ? std::nullopt : std::optional(found->output);
  }

  void try_to_overwrite(const Node& node, Update update, size_t time) {
    const ValueId before = node.inputs[update.input];
    const ValueId after = node.outputs[update.output];
    Storage& old = storage_[owner_[before]];
    const Storage& fresh = storage_[after];
    if (owner_[after] != after || old.lifetime.last != time || old.output ||
        std::ranges::count(node.inputs, before) > 1)
      return;
    if (old.input && (!donated_to(*old.input) || (fresh.output && fresh.output != donated_to(*old.input)))) return;
    // A donated buffer still holds its input while an earlier value would be written there.
    if (!old.input && fresh.output && std::ranges::count(graph_->donations, *fresh.output, &Update::output) > 0) return;
    owner_[after] = owner_[before];
    old.lifetime.last = fresh.lifetime.last;
    old.output = fresh.output;
  }

  const Graph* graph_;
  std::vector<ValueId> owner_;
  std::vector<Storage> storage_;
};

std::vector<Lifetime> slot_lifetimes(const Program& program, const SizeOf& size_of) {
  std::vector<Lifetime> lifetimes(program.slots.size());
  size_t time = 0;
  for (const auto& calls : program.phases) {
    for (const Call& call : calls) {
      for (const Operand& output : call.outputs) {
        const auto* slot = std::get_if<SlotId>(&output);
        if (slot == nullptr || program.slots[slot->index].held || lifetimes[slot->index].bytes > 0) continue;
        lifetimes[slot->index] = {size_of(program.slots[slot->index].type), time};
      }
      for (const size_t slot : call.last_uses) lifetimes[slot].last = time;
      ++time;
    }
  }
  return lifetimes;
}

}  // namespace

ProgramLayout lay_out(const Program& program, const std::vector<Graph>& graphs, const SizeOf& size_of) {
  const std::vector<Lifetime> lifetimes = slot_lifetimes(program, size_of);
  const Placement placement = place(lifetimes);
  ProgramLayout layout{.slot_bytes = placement.bytes};
  for (size_t slot = 0; slot < lifetimes.size(); ++slot)
    layout.slots.push_back({placement.offsets[slot], lifetimes[slot].bytes});
  for (const Graph& graph : graphs) {
    layout.graphs.push_back(GraphPlanner(graph, size_of).plan());
    layout.graph_bytes = std::max(layout.graph_bytes, layout.graphs.back().bytes);
  }
  return layout;
}

}  // namespace tightfit::cpu
