#include "graph/storage.h"

#include <algorithm>
#include <set>

namespace tightfit {

void freeze(Model& model, size_t stages) {
  for (size_t stage = 0; stage < model.stages.size(); ++stage) {
    for (const Source& source : model.stages[stage].inputs) {
      if (const auto* id = std::get_if<ParameterId>(&source)) model.parameters[id->index].trained &= stage >= stages;
    }
  }
}

void freeze_pretrained(Model& model) {
  for (Parameter& parameter : model.parameters) parameter.trained &= parameter.origin != Origin::pretrained;
}

void narrow_frozen(Model& model) {
  std::vector<std::set<DType>> read_as(model.parameters.size());
  for (const Stage& stage : model.stages) {
    for (size_t input = 0; input < stage.inputs.size(); ++input) {
      const auto* id = std::get_if<ParameterId>(&stage.inputs[input]);
      for (const Node& node : stage.graph.nodes) {
        if (id == nullptr || std::ranges::count(node.inputs, stage.graph.inputs[input]) == 0) continue;
        const auto* pack = std::get_if<op::Pack>(&node.op);
        read_as[id->index].insert(pack != nullptr && is_float(pack->to) ? pack->to : DType::f32);
      }
    }
  }
  for (size_t index = 0; index < read_as.size(); ++index) {
    Parameter& parameter = model.parameters[index];
    if (!parameter.trained && !parameter.four_bits && read_as[index].size() == 1)
      parameter.type.dtype = *read_as[index].begin();
  }
}

void narrow_state(Model& model) {
  for (Parameter& parameter : model.parameters) {
    if (!parameter.trained || parameter.in_head() || parameter.shape.size() < 2) continue;
    parameter.type.dtype = parameter.state = DType::bf16;
  }
}

}  // namespace tightfit
