#include "runtime/runner.h"

#include <utility>

#include <algorithm>
#include "base/error.h"
#include "runtime/profile.h"

namespace tightfit {

Runner::Runner(Program program, Backend& backend, TensorStore& store, const Runner* lender)
    : program_(std::move(program)), backend_(&backend), store_(&store), executor_(backend.load(program_)) {
  for (const Slot& slot : program_.slots) {
    const Spread spread = slot.type.extent == Extent::fixed ? Spread::same : Spread::split;
    borrowed_.push_back(slot.borrowed ? lender->packed_like(slot) : nullptr);
    held_.push_back(slot.held && !slot.borrowed ? backend.allocate(slot.type, program_.capacity.extents, spread)
                                                : nullptr);
    if (slot.constant) held_.back()->write(std::as_bytes(std::span(&*slot.constant, 1)), 0);
  }
  for (const Graph& graph : program_.graphs) {
    inputs_.reserve(graph.inputs.size());
    outputs_.reserve(graph.outputs.size());
  }
}

void Runner::run(Phase phase, Extents extents, bool ends_step) { run(program_.calls(phase), extents, ends_step); }

std::span<const Call> Runner::backward_calls() const {
  const std::vector<Call>& calls = program_.calls(Phase::batch);
  const Operand targets = program_.ports.at(Port::targets);
  return {std::ranges::find_if(calls, [&](const Call& call) { return std::ranges::count(call.inputs, targets) > 0; }),
          calls.end()};
}

void Runner::run_forward(Extents extents) {
  const std::span<const Call> calls = program_.calls(Phase::batch);
  run(calls.first(calls.size() - backward_calls().size()), extents, false);
}

void Runner::run_backward(Extents extents, bool ends_step) { run(backward_calls(), extents, ends_step); }

void Runner::skip_backward() {
  for (const Call& call : backward_calls()) {
    for (const size_t slot : call.last_uses) executor_->discard(slot);
  }
}

void Runner::run(std::span<const Call> calls, Extents extents, bool ends_step) {
  const Extents capacity = program_.capacity.extents;
  if (extents.tokens > capacity.tokens || extents.rows > capacity.rows) {
    fail("program: a batch of {} tokens in {} rows is larger than planned.", extents.tokens, extents.rows);
  }

  for (size_t i = 0; i < calls.size(); ++i) {
    if (calls[i].ends_step && !ends_step) continue;
    const double start = profile_ != nullptr ? profile_->now() : 0;
    run(calls[i], i + 1 < calls.size() ? &calls[i + 1] : nullptr, extents);
    if (profile_ == nullptr) continue;
    backend_->limit_unfinished_calls(0);
    profile_->add_call(calls[i].purpose, start, work_of(program_.graphs[calls[i].graph], extents));
  }
  executor_->finish_transfers();
}

void Runner::watch(Profile* profile) {
  profile_ = profile;
  executor_->watch(profile);
}

void Runner::run(const Call& call, const Call* next, Extents extents) {
  inputs_.clear();
  for (const Operand& operand : call.inputs) {
    const auto* state = std::get_if<StateId>(&operand);
    inputs_.push_back(state != nullptr ? &store_->fetch(*state) : &buffer(std::get<SlotId>(operand)));
  }
  for (const Operand& operand : next != nullptr ? std::span(next->inputs) : std::span<const Operand>()) {
    if (const auto* state = std::get_if<StateId>(&operand)) store_->prefetch(*state);
  }
  outputs_.clear();
  for (const Operand& operand : call.outputs) {
    const auto* slot = std::get_if<SlotId>(&operand);
    outputs_.push_back(slot != nullptr ? &buffer(*slot) : nullptr);
  }
  for (const Update& donation : program_.graphs[call.graph].donations) {
    outputs_[donation.output] = inputs_[donation.input];
  }

  executor_->run(call.graph, inputs_, outputs_, extents);

  for (const Operand& operand : call.outputs) {
    if (const auto* state = std::get_if<StateId>(&operand)) store_->write_back(*state);
  }
  for (const Operand& operand : call.inputs) {
    if (const auto* state = std::get_if<StateId>(&operand)) store_->release(*state);
  }
  for (const size_t slot : call.last_uses) executor_->discard(slot);
}

Buffer& Runner::buffer(SlotId slot) {
  if (borrowed_[slot.index] != nullptr) return *borrowed_[slot.index];
  return held_[slot.index] ? held(slot) : executor_->temporary(slot.index);
}

Buffer* Runner::packed_like(const Slot& slot) const {
  for (size_t i = 0; i < held_.size(); ++i) {
    if (program_.slots[i].packs == slot.packs && program_.slots[i].type == slot.type) return held_[i].get();
  }
  fail("program: there is no packed weight to borrow.");
}

}  // namespace tightfit
