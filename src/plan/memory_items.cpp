#include "plan/memory_items.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace tightfit {

void itemise(Plan& plan, const Model& model, Backend& backend, const Footprint& training, const Footprint& prediction) {
  std::array<size_t, kStateKinds> resident{};
  size_t passing = 0;  // weights that are dropped once `setup` has packed them
  size_t packed = 0;
  size_t batches = 0;
  std::set<std::pair<size_t, StateKind>> counted;
  for (const Program* program : {&plan.training, &plan.prediction}) {
    for (const Phase phase : {Phase::batch, Phase::update, Phase::setup}) {
      for (const Call& call : program->calls(phase)) {
        size_t read_once = 0;
        for (const Operand& input : call.inputs) {
          const auto* id = std::get_if<StateId>(&input);
          if (id == nullptr || !counted.emplace(id->parameter, id->kind).second) continue;
          (phase == Phase::setup ? read_once : resident.at(static_cast<size_t>(id->kind))) +=
              backend.buffer_bytes(plan.recipe.layout.type_of(model.parameters[id->parameter], id->kind), {});
        }
        passing = std::max(passing, read_once);
      }
    }
    for (const Slot& slot : program->slots) {
      if (!slot.held) continue;
      (slot.type.layout == Layout::plain ? batches : packed) +=
          backend.buffer_bytes(slot.type, program->capacity.extents);
    }
  }

  const auto state = [&](StateKind kind) { return resident.at(static_cast<size_t>(kind)); };
  plan.items = {{"weights", state(StateKind::weight) + packed + passing},
                {"gradients", state(StateKind::gradient)},
                {"AdamW moments", state(StateKind::first_moment) + state(StateKind::second_moment)},
                {"activations and working memory", std::max(training.workspace_bytes, prediction.workspace_bytes)},
                {"batches", batches},
                {"compiled programs", training.code_bytes + prediction.code_bytes}};
  std::erase_if(plan.items, [](const Plan::Item& item) { return item.bytes == 0; });
}

}  // namespace tightfit
