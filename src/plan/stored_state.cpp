#include "plan/stored_state.h"

#include <algorithm>
#include <functional>
#include <optional>

namespace tightfit {
namespace {

std::optional<StateId> state_in(const Operand& operand, StateKind kind) {
  const auto* state = std::get_if<StateId>(&operand);
  return state != nullptr && state->kind == kind ? std::optional(*state) : std::nullopt;
}

// Builds a draft around an inner one. Each of its inputs is made just before its first use, and each output is dealt
// with as soon as it exists, so that only one tensor at a time is alive in both of its forms.
class Wrapper {
 public:
  // Gives the value for an inner input, from the outer graph's; nothing leaves it as it is.
  using Before = std::function<std::optional<ValueId>(const Operand&, const Type&)>;
  using After = std::function<ValueId(const Operand&, ValueId)>;

  explicit Wrapper(ProgramBuilder& builder) : builder_(&builder) {}

  ValueId input(const Operand& operand, const Type& type) {
    const auto at = static_cast<size_t>(std::ranges::find(outer_.inputs, operand) - outer_.inputs.begin());
    if (at < outer_.inputs.size()) return outer_.graph.inputs[at];
    outer_.inputs.push_back(operand);
    return outer_.graph.add_input(type);
  }
  void output(const Operand& operand, ValueId value) {
    outer_.outputs.push_back(operand);
    outer_.graph.outputs.push_back(value);
  }
  ValueId apply(const Op& op, std::vector<ValueId> inputs) { return outer_.graph.apply(op, std::move(inputs))[0]; }

  // The words of a 4-bit weight stay as they are.
  ValueId widened(ValueId x) {
    return size_of(outer_.graph.values[x].dtype) == sizeof(float) ? x : apply(op::Cast{DType::f32}, {x});
  }
  ValueId rounded(ValueId x, DType to) { return to == DType::f32 ? x : apply(op::RoundStochastically{}, {x, key()}); }
  // The update rounds by the port's own key, and the same noise twice over would bias it.
  ValueId rounded_before_the_update(ValueId x, DType to) {
    if (to == DType::f32) return x;
    const Type word = Type::fixed(DType::u32, 1, 1);
    const ValueId zero = apply(op::Zeros{word}, {});
    return apply(op::RoundStochastically{}, {x, apply(op::DropoutKeys{0}, {key(), zero})});
  }

  Draft around(const Draft& inner, const Before& before, const After& after) {
    const Graph& graph = inner.graph;
    std::vector<std::optional<ValueId>> copies(graph.values.size());
    const auto copy_of = [&](ValueId value) {
      if (!copies[value]) {
        const Operand& operand = inner.inputs.at(std::ranges::find(graph.inputs, value) - graph.inputs.begin());
        copies[value] = before(operand, graph.values[value]);
        if (!copies[value]) copies[value] = input(operand, graph.values[value]);
      }
      return *copies[value];
    };
    for (const Node& node : graph.nodes) {
      std::vector<ValueId> operands = node.inputs;
      for (ValueId& operand : operands) operand = copy_of(operand);
      const std::vector<ValueId> results = outer_.graph.apply(node.op, operands);
      for (size_t i = 0; i < results.size(); ++i) {
        copies[node.outputs[i]] = results[i];
        const auto at = static_cast<size_t>(std::ranges::find(graph.outputs, node.outputs[i]) - graph.outputs.begin());
        if (at < graph.outputs.size()) output(inner.outputs[at], after(inner.outputs[at], results[i]));
      }
    }
    return std::move(outer_);
  }

 private:
  ValueId key() { return input(builder_->port(Port::rounding_key, kKeyType), kKeyType); }

  ProgramBuilder* builder_;
  Draft outer_;
};

}  // namespace

Draft StoredState::for_pass(const Draft& inner) const {
  Wrapper outer(*builder_);
  const auto stored = [&](StateId id) { return outer.input(id, layout_.type_of(parameters_[id.parameter], id.kind)); };
  const auto before = [&](const Operand& operand, const Type& whole) -> std::optional<ValueId> {
    const auto* id = std::get_if<StateId>(&operand);
    if (id == nullptr) return std::nullopt;
    if (!layout_.shards(id->kind)) return outer.widened(stored(*id));
    if (id->kind == StateKind::gradient) return outer.apply(op::Zeros{whole}, {});
    return outer.widened(outer.apply(op::AllGather{layout_.devices, parameters_[id->parameter].type}, {stored(*id)}));
  };
  return outer.around(inner, before, [&](const Operand& operand, ValueId value) {
    const std::optional<StateId> id = state_in(operand, StateKind::gradient);
    if (!id) return value;
    if (layout_.shards(id->kind))
      value = outer.apply(op::ReduceScatter{layout_.devices}, {value, outer.widened(stored(*id))});
    return outer.rounded(value, parameters_[id->parameter].state);
  });
}

Draft StoredState::for_whole_weights(const Draft& inner) const {
  Wrapper outer(*builder_);
  const auto before = [&](const Operand& operand, const Type& /*shard*/) -> std::optional<ValueId> {
    const std::optional<StateId> id = state_in(operand, StateKind::weight);
    if (!id) return std::nullopt;
    return outer.apply(op::OwnShard{layout_.devices}, {outer.input(*id, parameters_[id->parameter].type)});
  };
  return outer.around(inner, before, [&](const Operand& operand, ValueId value) {
    const std::optional<StateId> id = state_in(operand, StateKind::weight);
    return id ? outer.apply(op::AllGather{layout_.devices, parameters_[id->parameter].type}, {value}) : value;
  });
}

Draft StoredState::for_summed_gradients(const Draft& inner) const {
  Wrapper outer(*builder_);
  const auto before = [&](const Operand& operand, const Type& type) -> std::optional<ValueId> {
    if (!state_in(operand, StateKind::gradient)) return std::nullopt;
    const ValueId own = outer.widened(outer.input(operand, type));
    const ValueId sum = outer.rounded_before_the_update(outer.apply(op::AllReduce{layout_.devices}, {own}), type.dtype);
    outer.output(operand, sum);
    return sum;
  };
  return outer.around(inner, before, [](const Operand& /*operand*/, ValueId value) { return value; });
}

}  // namespace tightfit
