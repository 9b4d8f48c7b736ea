#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "graph/lora.h"
#include "graph/model.h"

namespace tightfit {

// A symbolic tensor in a graph under construction.
struct Value {
  Graph* graph;
  ValueId id;

  Type type() const { return graph->values[id]; }
};

// The op's first output.
Value emit(const Op& op, std::initializer_list<Value> inputs);
Value operator+(Value a, Value b);
Value cast(Value x, DType to);

class ModelBuilder;

// A place in the tree of parameter names, within the stage being built.
class Scope {
 public:
  Scope(ModelBuilder& builder, std::string path) : builder_(&builder), path_(std::move(path)) {}
  Scope operator/(std::string_view name) const;
  // Marks the parameters declared through the result.
  Scope from(Origin origin) const;

  // Declares `parameter` under this scope, unless its name exists: one name is one tensor, in whichever stages.
  Value parameter(Parameter parameter) const;
  Value read(Wire wire) const;
  Value read(Port port, const Type& type) const;
  Value stage_number() const;
  uint32_t next_dropout_site() const;
  bool training() const;
  // None for the head, which is trained whole, and for a layer that is not among the targets.
  Lora lora() const;

 private:
  ModelBuilder* builder_;
  std::string path_;
  Origin origin_ = Origin::pretrained;
};

class ModelBuilder {
 public:
  explicit ModelBuilder(bool training, Lora lora = {}) : training_(training), lora_(std::move(lora)) {}

  // `body` is given the root scope, and returns the stage's result.
  Wire stage(const std::function<Value(const Scope&)>& body);
  ParameterId find(std::string_view name) const;
  Model finish(Wire logits) &&;

 private:
  friend class Scope;
  Value input(const Source& source, const Type& type);

  Model model_;
  Stage stage_;
  uint32_t dropout_sites_ = 0;
  bool training_;
  Lora lora_;
};

}  // namespace tightfit
