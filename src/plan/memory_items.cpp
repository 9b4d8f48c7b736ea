#include "plan/memory_items.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "ranks/ranks.h"

namespace tightfit {
namespace {

// Calls `visit(call, phase)` for every call of both programs.
template <class Visit>
void each_call(const Plan& plan, Visit visit) {
  for (const Program* program : {&plan.training, &plan.prediction}) {
    for (const Phase phase : {Phase::load, Phase::setup, Phase::batch, Phase::update}) {
      for (const Call& call : program->calls(phase)) visit(call, phase);
    }
  }
}

template <class Visit>
void each_state(const Call& call, Visit visit) {
  for (const Operand& input : call.inputs) {
    if (const auto* id = std::get_if<StateId>(&input)) visit(*id);
  }
}

// Of the stages from `first` up to `end`.
void stream_unchanging_weights(const Job& job, size_t first, size_t end, std::vector<bool>& streamed) {
  for (size_t stage = first; stage < end; ++stage) {
    for (const Source& source : job.prediction->stages[stage].inputs) {
      const auto* id = std::get_if<ParameterId>(&source);
      if (id != nullptr && (job.training == nullptr || !job.training->parameters[id->index].trained))
        streamed[id->index] = true;
    }
  }
}

std::vector<bool> streamed_parameters(const Plan& plan, const Job& job) {
  const Model& model = *job.prediction;
  std::vector<bool> streamed(model.parameters.size(), job.training == nullptr || plan.recipe.spills);
  if (job.training != nullptr) {
    stream_unchanging_weights(job, 1, 1 + plan.recipe.streamed_blocks, streamed);
    // A frozen weight that stays packed is dropped.
    for (const Call& call : plan.training.calls(Phase::load))
      each_state(call, [&](StateId id) { streamed[id.parameter] = true; });
    return streamed;
  }
  // A weight that only `setup` reads is dropped once it has been packed.
  each_call(plan, [&](const Call& call, Phase phase) {
    if (phase == Phase::batch) each_state(call, [&](StateId id) { streamed[id.parameter] = false; });
  });
  stream_unchanging_weights(job, plan.recipe.resident_stages, model.stages.size(), streamed);
  return streamed;
}

struct StateBytes {
  std::array<size_t, kStateKinds> resident{};
  size_t window = 0;          // the streamed state of two calls in a row
  size_t largest = 0;         // of one whole tensor
  size_t largest_factor = 0;  // of an adapter, in f32

  size_t of(StateKind kind) const { return resident.at(static_cast<size_t>(kind)); }
};

StateBytes state_bytes(const Plan& plan, const Model& model, Backend& backend) {
  StateBytes bytes;
  std::vector<std::array<bool, kStateKinds>> counted(model.parameters.size());
  size_t call_before = 0;
  std::optional<Phase> phase_before;
  each_call(plan, [&](const Call& call, Phase phase) {
    // Nothing is fetched ahead across phases, so the last call's state is gone before the next one's arrives, unless
    // that call is still running.
    const bool overlaps = std::exchange(phase_before, phase) == phase && plan.recipe.reads_ahead;
    if (!overlaps && !backend.traits().asynchronous) call_before = 0;
    size_t streamed = 0;
    each_state(call, [&](StateId id) {
      const Parameter& parameter = model.parameters[id.parameter];
      const size_t size =
          backend.buffer_bytes(piece_of(plan.recipe.layout.type_of(parameter, id.kind), id.piece).type, {});
      const auto kind = static_cast<size_t>(id.kind);
      bytes.largest = std::max(bytes.largest, parameter.type.plain_bytes({}));
      if (parameter.origin == Origin::adapter)
        bytes.largest_factor = std::max(bytes.largest_factor, parameter.type.elements({}) * sizeof(float));
      if (plan.streamed[id.parameter]) {
        streamed += size;
      } else if (!std::exchange(counted[id.parameter].at(kind), true)) {
        bytes.resident.at(kind) += size;
      }
    });
    bytes.window = std::max(bytes.window, streamed + std::exchange(call_before, streamed));
  });
  return bytes;
}

size_t held_bytes(const Plan& plan, Backend& backend, bool packed) {
  size_t bytes = 0;
  for (const Program* program : {&plan.training, &plan.prediction}) {
    for (const Slot& slot : program->slots) {
      if (slot.held && !slot.borrowed && packed == (slot.type.layout != Layout::plain))
        bytes += backend.buffer_bytes(slot.type, program->capacity.extents);
    }
  }
  return bytes;
}

MemoryItems without_zeros(MemoryItems items) {
  std::erase_if(items, [](const MemoryItem& item) { return item.bytes == 0; });
  return items;
}

MemoryItems host_items(const Plan& plan, const HostNeeds& needs, const Traits& traits, size_t staging) {
  const auto devices = static_cast<size_t>(traits.own_devices());
  MemoryItems later = traits.computes_on_host ? plan.items : MemoryItems{};
  for (MemoryItem& item : later) item.bytes *= devices;
  later.push_back({"batches and weights in transit", staging});
  later.insert(later.end(), needs.beside.begin(), needs.beside.end());
  MemoryItems peak = sum_of(needs.before) > sum_of(later) ? needs.before : later;
  peak.push_back(
      {traits.compiles ? "XLA and its compiler" : "threads and their working memory", traits.own_host_bytes});
  peak.push_back({"MPI and its buffers", traits.processes > 1 ? Ranks::kHostBytes : 0});
  return without_zeros(std::move(peak));
}

}  // namespace

size_t sum_of(const MemoryItems& items) {
  size_t sum = 0;
  for (const MemoryItem& item : items) sum += item.bytes;
  return sum;
}

void itemise(Plan& plan, const Job& job, Backend& backend, const Footprint& training, const Footprint& prediction) {
  plan.streamed = streamed_parameters(plan, job);
  const StateBytes state = state_bytes(plan, *job.prediction, backend);
  const size_t batches = held_bytes(plan, backend, false);
  const Optimizer& optimizer = *job.optimizer.algorithm;
  size_t moments = 0;
  for (const StateKind kind : optimizer.state) moments += state.of(kind);
  plan.items =
      without_zeros({{"weights", state.of(StateKind::weight) + held_bytes(plan, backend, true)},
                     {"gradients", state.of(StateKind::gradient)},
                     {std::string(optimizer.name) + " moments", moments},
                     {"the moving average", state.of(StateKind::average)},
                     {"buffers for the state on disk", state.window},
                     {"activations and working memory", std::max(training.workspace_bytes, prediction.workspace_bytes)},
                     {"batches", batches},
                     {"compiled programs", training.code_bytes + prediction.code_bytes}});

  // A batch is laid out on the host first. On its way to a device the plugin copies it again, and a weight goes whole.
  const Traits traits = backend.traits();
  const size_t staging = traits.asynchronous ? 2 * (traits.own_devices() * batches + state.largest) : batches;
  // An export holds both of an adapter's factors while it merges them.
  plan.host_items = host_items(plan, job.host, traits, staging + 2 * state.largest_factor);
}

}  // namespace tightfit
