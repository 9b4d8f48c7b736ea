#include "plan/update_schedule.h"

#include <map>
#include <utility>

#include "optim/moving_average.h"
#include "plan/stored_state.h"

namespace tightfit {
namespace {

const Type kScalar = Type::fixed(DType::f32, 1, 1);

// The parameters that one call updates.
struct Group {
  size_t stage = 0;
  std::vector<size_t> indices;
  std::vector<Parameter> parts;  // each with the type of what one device updates
  int32_t piece = StateId::kWhole;
};

// A call has all its state in memory, so a spilled parameter goes alone, and a large one in pieces.
void add_spilled(size_t stage, size_t index, const Parameter& whole, std::vector<Group>& groups) {
  const int32_t pieces = count_pieces(whole.type);
  for (int32_t piece = 0; piece < pieces; ++piece) {
    groups.push_back({stage, {index}, {whole}, pieces > 1 ? piece : StateId::kWhole});
    groups.back().parts[0].type = piece_of(whole.type, piece).type;
  }
}

// Each stage's trained parameters, less those of an earlier stage, so that a shared one is updated once.
std::vector<Group> update_groups(const Model& model, const Recipe& recipe) {
  std::vector<Group> groups;
  std::vector<bool> taken(model.parameters.size());
  for (size_t stage = 0; stage < model.stages.size(); ++stage) {
    const size_t earlier = groups.size();
    for (const Source& source : model.stages[stage].inputs) {
      const auto* id = std::get_if<ParameterId>(&source);
      if (id == nullptr || taken[id->index] || !model.parameters[id->index].trained) continue;
      taken[id->index] = true;
      if (recipe.spills) {
        add_spilled(stage, id->index, model.parameters[id->index], groups);
        continue;
      }
      if (groups.size() == earlier) groups.push_back({stage});
      groups.back().indices.push_back(id->index);
      Parameter& part = groups.back().parts.emplace_back(model.parameters[id->index]);
      if (recipe.layout.shards(StateKind::gradient)) part.type = shard_of(part.type, recipe.layout.devices);
    }
  }
  return groups;
}

Group joined(std::span<const Group> groups) {
  Group all{groups.back().stage};
  for (const Group& group : groups) {
    all.indices.insert(all.indices.end(), group.indices.begin(), group.indices.end());
    all.parts.insert(all.parts.end(), group.parts.begin(), group.parts.end());
  }
  return all;
}

Draft norm_of(const Group& group, ProgramBuilder& builder) {
  const Operand total = builder.port(Port::squared_norm, kScalar);
  Draft draft{squared_norm_graph(group.parts), {total}, {total}};
  for (const size_t index : group.indices) draft.inputs.emplace_back(StateId{index, StateKind::gradient, group.piece});
  return draft;
}

// Each device has the loss of its own rows, and the squared norm of its own shards if there are shards.
Draft sums_over_devices(const StateLayout& layout, ProgramBuilder& builder) {
  std::vector<Operand> partial = {builder.port(Port::loss, kScalar)};
  if (layout.shards(StateKind::gradient)) partial.emplace_back(builder.port(Port::squared_norm, kScalar));
  Graph graph;
  while (graph.outputs.size() < partial.size()) {
    graph.outputs.push_back(graph.apply(op::AllReduce{layout.devices}, {graph.add_input(kScalar)})[0]);
  }
  return {graph, partial, partial};
}

// The port of the rates, and the constant that numbers each of its lines.
struct Rates {
  Rates(const Model& model, ProgramBuilder& builder) : type(rates_type(model)), port(builder.port(Port::rates, type)) {
    lines.reserve(type.fixed_height);
    for (uint32_t line = 0; line < type.fixed_height; ++line)
      lines.push_back(builder.slot({.type = kRatesLineType, .held = true, .constant = line}));
  }

  Type type;
  SlotId port;
  std::vector<SlotId> lines;
};

void add_call(ProgramBuilder& builder, Draft draft) {
  builder.call(Phase::update, std::move(draft.graph), std::move(draft.inputs), std::move(draft.outputs));
}

// The optimizer's calls, which come once the gradients' norm is known.
class Steps {
 public:
  Steps(const Model& model, const OptimizerOptions& optimizer, const StateLayout& layout, ProgramBuilder& builder)
      : model_(&model),
        optimizer_(optimizer),
        shards_(layout.shards(StateKind::gradient) ? layout.devices : 1),
        builder_(&builder),
        rates_(model, builder) {}

  // An optimizer with two passes has to see every piece of a tensor before it can update the first.
  void add_sums_of_pieces(std::span<const Group> groups) {
    for (const Group& group : groups) {
      if (!takes_two_passes(group)) continue;
      builder_->purpose() = purpose_of(*model_, group.stage, "norm");
      if (group.piece == 0) sums_.emplace(group.indices[0], zero_sums());
      const Operand sums = sums_.at(group.indices[0]);
      Draft draft{
          algorithm().two_passes->add_to_sums(optimizer_, rates_.type, group.parts[0]), step_inputs(group), {sums}};
      add_state(group, draft.inputs);
      draft.inputs.push_back(sums);
      add_call(*builder_, std::move(draft));
    }
  }

  Draft update_of(const Group& group) const {
    Draft draft{.inputs = step_inputs(group)};
    draft.inputs.emplace_back(builder_->port(Port::rounding_key, kKeyType));
    add_state(group, draft.inputs);
    add_state(group, draft.outputs);
    if (takes_two_passes(group)) {
      draft.graph = algorithm().two_passes->update(optimizer_, rates_.type, group.parts[0]);
      draft.inputs.emplace_back(sums_.at(group.indices[0]));
    } else {
      draft.graph = algorithm().update(optimizer_, rates_.type, group.parts, shards_);
    }
    return draft;
  }

  Draft average_of(const Group& group, const StateLayout& layout) const {
    Draft draft{.inputs = {rates_.port, rates_.lines.back(), builder_->port(Port::squared_norm, kScalar),
                           builder_->port(Port::average_key, kKeyType)}};
    std::vector<Type> types;
    for (const size_t index : group.indices) {
      const StateId average = {index, StateKind::average, group.piece};
      types.push_back(piece_of(layout.type_of(model_->parameters[index], average.kind), group.piece).type);
      draft.inputs.insert(draft.inputs.end(), {average, StateId{index, StateKind::weight, group.piece}});
      draft.outputs.emplace_back(average);
    }
    draft.graph = moving_average_graph(rates_.type, types);
    return draft;
  }

 private:
  const Optimizer& algorithm() const { return *optimizer_.algorithm; }
  bool takes_two_passes(const Group& group) const { return algorithm().two_passes && group.piece != StateId::kWhole; }

  std::vector<Operand> step_inputs(const Group& group) const {
    return {rates_.port, rates_.lines[group.stage], rates_.lines[model_->stages.size() + group.stage],
            rates_.lines.back(), builder_->port(Port::squared_norm, kScalar)};
  }

  void add_state(const Group& group, std::vector<Operand>& operands) const {
    for (const size_t index : group.indices) {
      for (const StateKind kind : trained_state(algorithm().state))
        operands.emplace_back(StateId{index, kind, group.piece});
    }
  }

  SlotId zero_sums() {
    const Type& type = algorithm().two_passes->sums;
    const SlotId sums = builder_->slot({type});
    Graph graph;
    graph.outputs = graph.apply(op::Zeros{type}, {});
    add_call(*builder_, {std::move(graph), {}, {sums}});
    return sums;
  }

  const Model* model_;
  OptimizerOptions optimizer_;
  int64_t shards_;
  ProgramBuilder* builder_;
  Rates rates_;
  std::map<size_t, SlotId> sums_;  // of each parameter that is in pieces
};

}  // namespace

void schedule_early_sums(ProgramBuilder& builder, const Model& model, const Recipe& recipe, size_t stage) {
  builder.purpose() = purpose_of(model, stage, "sum");
  for (const Group& group : update_groups(model, recipe)) {
    if (group.stage != stage) continue;
    Graph graph;
    std::vector<Operand> gradients;
    for (size_t i = 0; i < group.indices.size(); ++i) {
      gradients.emplace_back(StateId{group.indices[i], StateKind::gradient});
      graph.outputs.push_back(
          graph.apply(op::AllReduce{recipe.layout.devices}, {graph.add_input(group.parts[i].state_type())})[0]);
    }
    builder.call_at_end_of_step(std::move(graph), gradients, gradients);
  }
}

void schedule_update(ProgramBuilder& builder, const Model& model, const OptimizerOptions& optimizer,
                     const Recipe& recipe) {
  const StateLayout& layout = recipe.layout;
  const StoredState stored(model.parameters, layout, builder);
  const std::vector<Group> groups = update_groups(model, recipe);
  const bool sums_gradients = layout.devices > 1 && layout.sharding == Sharding::replicated && !recipe.sums_early;
  // A compiler makes a few kernels of the whole model's norm. Sums over the devices go stage by stage, to save memory.
  const bool takes_one_norm = recipe.is_compiled && !sums_gradients && !recipe.spills && !groups.empty();
  for (const Group& group : takes_one_norm ? std::vector{joined(groups)} : groups) {
    builder.purpose() = purpose_of(model, group.stage, "norm");
    const Draft norm = norm_of(group, builder);
    add_call(builder, sums_gradients ? stored.for_summed_gradients(norm) : norm);
  }
  if (layout.devices > 1) add_call(builder, sums_over_devices(layout, builder));
  Steps steps(model, optimizer, layout, builder);
  steps.add_sums_of_pieces(groups);
  for (const Group& group : groups) {
    builder.purpose() = purpose_of(model, group.stage, "update");
    const Draft update = steps.update_of(group);
    add_call(builder, layout.sharding == Sharding::optimizer ? stored.for_whole_weights(update) : update);
    if (optimizer.average_decay > 0) add_call(builder, steps.average_of(group, layout));
  }
}

}  // namespace tightfit
