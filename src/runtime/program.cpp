#include "runtime/program.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/error.h"

namespace tightfit {

Purpose purpose_of(const Model& model, size_t stage, std::string_view pass) {
  return {stage == 0 ? "embeddings" : stage + 1 < model.stages.size() ? "blocks" : "head", pass, stage};
}

SlotId ProgramBuilder::slot(const Slot& slot) {
  program_.slots.push_back(slot);
  return {program_.slots.size() - 1};
}

SlotId ProgramBuilder::port(Port port, const Type& type) {
  if (!program_.ports.contains(port)) program_.ports.emplace(port, slot({.type = type, .held = true}));
  return program_.ports.at(port);
}

void ProgramBuilder::call(Phase phase, Graph graph, std::vector<Operand> inputs, std::vector<Operand> outputs) {
  if (inputs.size() != graph.inputs.size() || outputs.size() != graph.outputs.size()) {
    fail("program: a call's operands do not match its graph.");
  }
  for (size_t output = 0; output < outputs.size(); ++output) {
    const auto input = static_cast<size_t>(std::ranges::find(inputs, outputs[output]) - inputs.begin());
    if (input < inputs.size()) {
      graph.donations.push_back({input, output});
    } else if (std::holds_alternative<StateId>(outputs[output])) {
      fail("program: a call writes state that it did not fetch.");
    }
  }
  auto& graphs = program_.graphs;
  const auto index = static_cast<size_t>(std::ranges::find(graphs, graph) - graphs.begin());
  if (index == graphs.size()) {
    verify(graph);
    graphs.push_back(std::move(graph));
  }
  program_.phases.at(static_cast<size_t>(phase))
      .push_back({index, std::move(inputs), std::move(outputs), {}, purpose_});
}

void ProgramBuilder::call_at_end_of_step(Graph graph, std::vector<Operand> inputs, std::vector<Operand> outputs) {
  call(Phase::batch, std::move(graph), std::move(inputs), std::move(outputs));
  program_.phases.at(static_cast<size_t>(Phase::batch)).back().ends_step = true;
}

Program ProgramBuilder::finish() && {
  for (auto& calls : program_.phases) {
    std::vector<bool> used_later(program_.slots.size());
    for (Call& call : calls | std::views::reverse) {
      for (const auto* operands : {&call.inputs, &call.outputs}) {
        for (const Operand& operand : *operands) {
          const auto* slot = std::get_if<SlotId>(&operand);
          if (slot == nullptr || program_.slots[slot->index].held || used_later[slot->index]) continue;
          used_later[slot->index] = true;
          call.last_uses.push_back(slot->index);
        }
      }
    }
  }
  return std::move(program_);
}

}  // namespace tightfit
