#include "plan/schedule.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "graph/fragment.h"
#include "plan/stored_state.h"
#include "plan/update_schedule.h"

namespace tightfit {
namespace {

// Where each value of one stage's graph lives.
using Places = std::map<ValueId, Operand>;

// Where a value stands in a graph's inputs or outputs.
size_t place_in(const std::vector<ValueId>& values, ValueId value) {
  return static_cast<size_t>(std::ranges::find(values, value) - values.begin());
}

bool packs_a_frozen_weight(const Model& model, const Stage& stage) {
  return std::ranges::any_of(stage.graph.nodes, [&](const Node& node) {
    if (!std::holds_alternative<op::Pack>(node.op)) return false;
    const Source& weight = stage.inputs[place_in(stage.graph.inputs, node.inputs[0])];
    return !model.parameters[std::get<ParameterId>(weight).index].trained;
  });
}

// A frozen weight's two copies in int16 take the room of its f32, which is then dropped, so they are kept. Any other
// is quantised just before its product, which then finds it in the cache. But with state on a disk, a call of its own
// keeps the weights out of memory while their gradients are there.
Packing packing_of(const Model& model, const Recipe& recipe, size_t number) {
  const Stage& stage = model.stages[number];
  const Packing chosen = recipe.packing_of(number);
  if (chosen == Packing::once || recipe.spills || std::ranges::none_of(stage.graph.values, is_quantised, &Type::dtype))
    return chosen;
  const bool is_whole_in_memory = number > recipe.streamed_blocks && !recipe.layout.shards(StateKind::weight);
  return is_whole_in_memory && packs_a_frozen_weight(model, stage) ? Packing::once : Packing::fused;
}

class Scheduler {
 public:
  Scheduler(const Model& model, const Recipe& recipe, const Capacity& capacity)
      : model_(&model), builder_(capacity), stored_(model.parameters, recipe.layout, builder_) {
    for (const Type& type : model.wires) {
      const bool is_logits = wires_.size() == model.logits.index;
      wires_.push_back(is_logits ? builder_.port(Port::logits, type) : builder_.slot({type}));
    }
  }

  ProgramBuilder& builder() { return builder_; }

  Places bind(size_t stage_number) {
    const Stage& stage = model_->stages[stage_number];
    Places places;
    for (size_t i = 0; i < stage.inputs.size(); ++i) {
      const ValueId value = stage.graph.inputs[i];
      places[value] = operand(stage.inputs[i], stage.graph.values[value], stage_number);
    }
    for (size_t i = 0; i < stage.outputs.size(); ++i) places[stage.graph.outputs[i]] = wires_[stage.outputs[i].index];
    return places;
  }

  void call(size_t stage, std::string_view name, const Pass& pass, Places& places, Packing packing) {
    builder_.purpose() = purpose_of(*model_, stage, "packing");
    if (packing == Packing::once) {
      keep_packed(pass.pack, places);
    } else if (!pass.pack.outputs.empty()) {
      call(pass.pack, places);
    }
    builder_.purpose().pass = name;
    call(pass.compute, places);
    // Each pass packs for itself, so no packed weight stays alive from the forward pass to the backward.
    for (const ValueId packed : pass.pack.outputs) places.erase(packed);
  }

 private:
  Operand operand(const Source& source, const Type& type, size_t stage_number) {
    if (const auto* parameter = std::get_if<ParameterId>(&source)) return StateId{parameter->index, StateKind::weight};
    if (const auto* wire = std::get_if<Wire>(&source)) return wires_[wire->index];
    if (const auto* port = std::get_if<Port>(&source)) return builder_.port(*port, type);
    return builder_.slot({.type = type, .held = true, .constant = static_cast<uint32_t>(stage_number)});
  }

  // Each weight has a call of its own, so that few are in memory in both forms.
  void keep_packed(const Fragment& pack, Places& places) {
    const Graph& all = pack.graph;
    for (const Node& node : all.nodes) {
      const Operand weight = places.at(pack.inputs[place_in(all.inputs, node.inputs[0])]);
      const size_t parameter = std::get<StateId>(weight).parameter;
      const Type& type = all.values[node.outputs[0]];
      const std::pair key{parameter, type.layout};
      if (!kept_.contains(key)) {
        kept_.emplace(key, builder_.slot({.type = type, .held = true, .packs = parameter}));
        Graph graph;
        graph.outputs = graph.apply(node.op, {graph.add_input(all.values[node.inputs[0]])});
        call(model_->parameters[parameter].trained ? Phase::setup : Phase::load,
             {std::move(graph), {weight}, {kept_.at(key)}});
      }
      places[pack.outputs[place_in(all.outputs, node.outputs[0])]] = kept_.at(key);
    }
  }

  void call(Phase phase, const Draft& inner) {
    Draft draft = stored_.for_pass(inner);
    builder_.call(phase, std::move(draft.graph), std::move(draft.inputs), std::move(draft.outputs));
  }

  void call(const Fragment& fragment, Places& places) {
    std::vector<Operand> inputs(fragment.inputs.size());
    std::ranges::transform(fragment.inputs, inputs.begin(), [&](ValueId input) { return places.at(input); });
    std::vector<Operand> outputs;
    for (size_t i = 0; i < fragment.outputs.size(); ++i) {
      if (!places.contains(fragment.outputs[i])) {
        const Type& type = fragment.graph.values[fragment.graph.outputs[i]];
        places[fragment.outputs[i]] = builder_.slot({type});
      }
      outputs.push_back(places[fragment.outputs[i]]);
    }
    call(Phase::batch, {fragment.graph, inputs, outputs});
  }

  const Model* model_;
  ProgramBuilder builder_;
  StoredState stored_;
  std::vector<SlotId> wires_;
  std::map<std::pair<size_t, Layout>, SlotId> kept_;  // by parameter
};

// The last stage that reads a wire starts its gradient, and earlier readers add to it.
std::vector<Wanted> wanted_gradients(const Model& model, size_t stage_number, const std::vector<bool>& trained_wires) {
  std::vector<Wanted> wanted;
  for (const Source& source : model.stages[stage_number].inputs) {
    if (const auto* wire = std::get_if<Wire>(&source); wire != nullptr && trained_wires[wire->index]) {
      const bool read_later =
          std::ranges::any_of(model.stages | std::views::drop(stage_number + 1),
                              [&](const auto& later) { return std::ranges::count(later.inputs, source) > 0; });
      wanted.push_back(read_later ? Wanted::added : Wanted::fresh);
    } else {
      const auto* id = std::get_if<ParameterId>(&source);
      wanted.push_back(id != nullptr && model.parameters[id->index].trained ? Wanted::added : Wanted::none);
    }
  }
  return wanted;
}

void bind_gradients(const Stage& stage, const Derivative& derivative, const std::vector<SlotId>& wire_gradients,
                    Places& places) {
  for (size_t i = 0; i < stage.outputs.size(); ++i) {
    places[derivative.output_gradients[i]] = wire_gradients[stage.outputs[i].index];
  }
  for (const InputGradient& gradient : derivative.input_gradients) {
    const Source& source = stage.inputs[gradient.input];
    if (const auto* wire = std::get_if<Wire>(&source)) {
      places[gradient.result] = wire_gradients[wire->index];
    } else {
      places[gradient.result] = StateId{std::get<ParameterId>(source).index, StateKind::gradient};
    }
    if (gradient.total) places[*gradient.total] = places[gradient.result];
  }
}

void schedule_loss(ProgramBuilder& builder, LossKind kind, const Type& logits, SlotId logits_gradient) {
  Graph graph;
  std::vector<Operand> inputs;
  const auto read = [&](Port port, const Type& type) {
    inputs.emplace_back(builder.port(port, type));
    return graph.add_input(type);
  };
  graph.outputs = graph.apply(
      op::Loss{kind}, {read(Port::logits, logits), read(Port::targets, logits), read(Port::target_weights, logits),
                       read(Port::loss, Type::fixed(DType::f32, 1, 1))});
  builder.call(Phase::batch, graph, inputs, {inputs.back(), logits_gradient});
}

}  // namespace

Program training_program(const Model& model, LossKind loss, const OptimizerOptions& optimizer, const Recipe& recipe,
                         const Capacity& capacity) {
  Scheduler scheduler(model, recipe, capacity);
  std::vector<SlotId> wire_gradients;
  wire_gradients.reserve(model.wires.size());
  for (const Type& type : model.wires) wire_gradients.push_back(scheduler.builder().slot({type}));

  std::vector<std::tuple<size_t, Pass, Places>> backward;
  std::vector<bool> trained_wires(model.wires.size());  // those that a trained parameter has a part in
  for (size_t number = 0; number < model.stages.size(); ++number) {
    const Stage& stage = model.stages[number];
    const Packing packing = packing_of(model, recipe, number);
    const std::vector<Wanted> wanted = wanted_gradients(model, number, trained_wires);
    Places places = scheduler.bind(number);
    if (std::ranges::count(wanted, Wanted::none) == std::ssize(wanted)) {
      scheduler.call(number, "forward", inference_pass(stage.graph, packing), places, packing);
      continue;
    }
    for (const Wire output : stage.outputs) trained_wires[output.index] = true;
    const Derivative derivative = differentiate(stage.graph, wanted);
    TrainingPasses passes = training_passes(stage.graph, derivative, recipe.recompute_of(number), packing);
    scheduler.call(number, "forward", passes.forward, places, packing);
    bind_gradients(stage, derivative, wire_gradients, places);
    backward.emplace_back(number, std::move(passes.backward), std::move(places));
  }
  scheduler.builder().purpose() = purpose_of(model, model.stages.size() - 1, "loss");
  schedule_loss(scheduler.builder(), loss, model.wires[model.logits.index], wire_gradients[model.logits.index]);
  for (auto& [number, pass, places] : backward | std::views::reverse) {
    scheduler.call(number, "backward", pass, places, packing_of(model, recipe, number));
    if (recipe.sums_early) schedule_early_sums(scheduler.builder(), model, recipe, number);
  }
  schedule_update(scheduler.builder(), model, optimizer, recipe);
  return std::move(scheduler.builder()).finish();
}

Program prediction_program(const Model& model, const Recipe& recipe, const Capacity& capacity) {
  Scheduler scheduler(model, recipe, capacity);
  for (size_t number = 0; number < model.stages.size(); ++number) {
    Places places = scheduler.bind(number);
    const Packing packing = packing_of(model, recipe, number);
    scheduler.call(number, "forward", inference_pass(model.stages[number].graph, packing), places, packing);
  }
  return std::move(scheduler.builder()).finish();
}

void borrow_packed_weights(Program& prediction) {
  for (const Phase phase : {Phase::load, Phase::setup}) prediction.phases.at(static_cast<size_t>(phase)).clear();
  for (Slot& slot : prediction.slots) slot.borrowed = slot.packs.has_value();
}

}  // namespace tightfit
