#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/program.h"

namespace tightfit {

// Carries out a Program on one back end. After construction it allocates nothing.
// A port with a line for each token or row is split among the devices, and any other is the same on all.
class Runner {
 public:
  // `lender` holds the program's borrowed slots, and must outlive this.
  Runner(Program program, Backend& backend, TensorStore& store, const Runner* lender = nullptr);

  const Program& program() const { return program_; }
  void run(Phase phase, Extents extents = {}, bool ends_step = true);
  // These run a training batch in two halves, so that the host can read the logits before it writes the targets. Every
  // forward half is followed by one of the other two.
  void run_forward(Extents extents);
  void run_backward(Extents extents, bool ends_step);
  void skip_backward();
  // Until it is null again, each call is waited for and added to the profile.
  void watch(Profile* profile);

  // Does nothing when the program has no use for the port.
  template <class T>
  void write(Port port, std::span<const T> values) {
    if (program_.ports.contains(port)) held(program_.ports.at(port)).write(std::as_bytes(values), 0);
  }
  void read(Port port, std::span<float> values) {
    held(program_.ports.at(port)).read(std::as_writable_bytes(values), 0);
  }
  // Swaps the port's buffer for another of its type, so that its value can be read after later calls.
  void exchange(Port port, std::unique_ptr<Buffer>& other) { held_.at(program_.ports.at(port).index).swap(other); }

 private:
  Buffer& held(SlotId slot) { return *held_.at(slot.index); }
  std::span<const Call> backward_calls() const;
  void run(std::span<const Call> calls, Extents extents, bool ends_step);
  void run(const Call& call, const Call* next, Extents extents);
  Buffer& buffer(SlotId slot);
  Buffer* packed_like(const Slot& slot) const;

  Program program_;
  Backend* backend_;
  TensorStore* store_;
  Profile* profile_ = nullptr;
  std::vector<std::unique_ptr<Buffer>> held_;
  std::vector<Buffer*> borrowed_;
  std::unique_ptr<Executor> executor_;  // after them, so that its transfers end before they go
  std::vector<Buffer*> inputs_;
  std::vector<Buffer*> outputs_;
};

}  // namespace tightfit
