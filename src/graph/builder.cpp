#include "graph/builder.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace tightfit {

Value emit(const Op& op, std::initializer_list<Value> inputs) {
  std::vector<ValueId> ids(inputs.size());
  std::ranges::transform(inputs, ids.begin(), &Value::id);
  Graph* graph = inputs.begin()->graph;
  return {graph, graph->apply(op, ids)[0]};
}

Value operator+(Value a, Value b) { return emit(op::Add{}, {a, b}); }

Value cast(Value x, DType to) { return x.type().dtype == to ? x : emit(op::Cast{to}, {x}); }

Scope Scope::operator/(std::string_view name) const {
  Scope inner = *this;
  inner.path_.append(path_.empty() ? "" : ".").append(name);
  return inner;
}

Scope Scope::from(Origin origin) const {
  Scope marked = *this;
  marked.origin_ = origin;
  return marked;
}

Value Scope::parameter(Parameter parameter) const {
  parameter.name = (*this / parameter.name).path_;
  parameter.origin = origin_;
  auto& table = builder_->model_.parameters;
  const auto index = static_cast<size_t>(std::ranges::find(table, parameter.name, &Parameter::name) - table.begin());
  if (index == table.size()) table.push_back(parameter);
  if (table[index].type != parameter.type) fail("model: {} is declared with two types.", parameter.name);
  return builder_->input(ParameterId{index}, parameter.type);
}

Value Scope::read(Wire wire) const { return builder_->input(wire, builder_->model_.wires.at(wire.index)); }

Value Scope::read(Port port, const Type& type) const { return builder_->input(port, type); }

Value Scope::stage_number() const { return builder_->input(StageNumber{}, Type::fixed(DType::u32, 1, 1)); }

uint32_t Scope::next_dropout_site() const { return builder_->dropout_sites_++; }

bool Scope::training() const { return builder_->training_; }

Lora Scope::lora() const {
  const Lora& lora = builder_->lora_;
  const auto names_it = [&](const std::string& target) { return is_named_by(path_, target); };
  return origin_ == Origin::pretrained && (lora.targets.empty() || std::ranges::any_of(lora.targets, names_it))
             ? lora
             : Lora{};
}

Wire ModelBuilder::stage(const std::function<Value(const Scope&)>& body) {
  stage_ = {};
  dropout_sites_ = 0;
  const Value result = body(Scope(*this, ""));
  const Wire wire{model_.wires.size()};
  model_.wires.push_back(result.type());
  stage_.graph.outputs = {result.id};
  stage_.outputs = {wire};
  verify(stage_.graph);
  model_.stages.push_back(std::move(stage_));
  return wire;
}

ParameterId ModelBuilder::find(std::string_view name) const {
  const auto found = std::ranges::find(model_.parameters, name, &Parameter::name);
  if (found == model_.parameters.end()) fail("model: there is no parameter {}.", name);
  return {static_cast<size_t>(found - model_.parameters.begin())};
}

Model ModelBuilder::finish(Wire logits) && {
  model_.logits = logits;
  return std::move(model_);
}

Value ModelBuilder::input(const Source& source, const Type& type) {
  const auto index = static_cast<size_t>(std::ranges::find(stage_.inputs, source) - stage_.inputs.begin());
  if (index == stage_.inputs.size()) {
    stage_.inputs.push_back(source);
    stage_.graph.add_input(type);
  }
  return {&stage_.graph, stage_.graph.inputs[index]};
}

}  // namespace tightfit
