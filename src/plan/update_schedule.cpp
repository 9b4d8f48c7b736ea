#include "plan/update_schedule.h"

#include <utility>

#include "plan/sharding.h"

namespace tightfit {
namespace {

const Type kScalar = Type::fixed(DType::f32, 1, 1);

// The parameters that one call updates.
struct Group {
  std::vector<size_t> indices;
  std::vector<Parameter> parts;  // each with the type of what one device updates
};

// Each stage's parameters, less those of an earlier stage, so that a shared one is updated once.
std::vector<Group> update_groups(const Model& model, const StateLayout& layout) {
  std::vector<Group> groups;
  std::vector<bool> taken(model.parameters.size());
  for (const Stage& stage : model.stages) {
    Group group;
    for (const Source& source : stage.inputs) {
      const auto* id = std::get_if<ParameterId>(&source);
      if (id == nullptr || taken[id->index]) continue;
      taken[id->index] = true;
      group.indices.push_back(id->index);
      Parameter& part = group.parts.emplace_back(model.parameters[id->index]);
      if (layout.shards(StateKind::gradient)) part.type = shard_of(part.type, layout.devices);
    }
    if (!group.indices.empty()) groups.push_back(std::move(group));
  }
  return groups;
}

void schedule_norm(ProgramBuilder& builder, const Group& group, const StateLayout& layout) {
  std::vector<Operand> inputs = {builder.port(Port::squared_norm, kScalar)};
  for (const size_t index : group.indices) inputs.emplace_back(StateId{index, StateKind::gradient});
  const Graph graph = squared_norm_graph(group.parts);
  if (layout.devices > 1 && !layout.shards(StateKind::gradient)) {
    builder.call(Phase::update, on_summed_gradients(graph, inputs, layout.devices), inputs, inputs);
  } else {
    builder.call(Phase::update, graph, inputs, {inputs.front()});
  }
}

// Each device has the loss of its own rows, and the squared norm of its own shards if there are shards.
void schedule_sums(ProgramBuilder& builder, const StateLayout& layout) {
  std::vector<Operand> partial = {builder.port(Port::loss, kScalar)};
  if (layout.shards(StateKind::gradient)) partial.emplace_back(builder.port(Port::squared_norm, kScalar));
  Graph graph;
  while (graph.outputs.size() < partial.size()) {
    graph.outputs.push_back(graph.apply(op::AllReduce{layout.devices}, {graph.add_input(kScalar)})[0]);
  }
  builder.call(Phase::update, graph, partial, partial);
}

void schedule_adamw(ProgramBuilder& builder, const Model& model, const Group& group, const AdamWOptions& optimizer,
                    const StateLayout& layout) {
  std::vector<Operand> state;
  for (const size_t index : group.indices) {
    for (size_t kind = 0; kind < kStateKinds; ++kind) state.emplace_back(StateId{index, static_cast<StateKind>(kind)});
  }
  std::vector<Operand> inputs = {builder.port(Port::rates, kRatesType), builder.port(Port::squared_norm, kScalar)};
  inputs.insert(inputs.end(), state.begin(), state.end());
  Graph graph = adamw_graph(optimizer, group.parts);
  if (layout.sharding == Sharding::optimizer) {
    graph = on_whole_weights(graph, inputs, state, model.parameters, layout.devices);
  }
  builder.call(Phase::update, std::move(graph), inputs, state);
}

}  // namespace

void schedule_update(ProgramBuilder& builder, const Model& model, const AdamWOptions& optimizer,
                     const StateLayout& layout) {
  const std::vector<Group> groups = update_groups(model, layout);
  for (const Group& group : groups) schedule_norm(builder, group, layout);
  if (layout.devices > 1) schedule_sums(builder, layout);
  for (const Group& group : groups) schedule_adamw(builder, model, group, optimizer, layout);
}

}  // namespace tightfit
