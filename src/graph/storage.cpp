#include "graph/storage.h"

namespace tightfit {

void freeze(Model& model, size_t stages) {
  for (size_t stage = 0; stage < model.stages.size(); ++stage) {
    for (const Source& source : model.stages[stage].inputs) {
      if (const auto* id = std::get_if<ParameterId>(&source)) model.parameters[id->index].trained = stage >= stages;
    }
  }
}

void narrow_state(Model& model) {
  for (Parameter& parameter : model.parameters) {
    if (!parameter.trained || parameter.origin != Origin::pretrained || parameter.shape.size() < 2) continue;
    parameter.type.dtype = parameter.state = DType::bf16;
  }
}

}  // namespace tightfit
