#include "backends/xla/executor.h"

#include <utility>

#include "backends/xla/memory.h"
#include "base/error.h"

namespace tightfit::xla {

XlaExecutor::XlaExecutor(Program program, pjrt::Devices& devices, Compiler& compiler, CallQueue& queue)
    : program_(std::move(program)), queue_(&queue) {
  const pjrt::Platform platform = devices.description().platform;
  const auto figures = compiler.measure(program_, variants_of(program_));
  for (const auto& [variant, measured] : figures) {
    loaded_[variant] = {&compiler.load(program_, variant), call_bytes(program_, variant, measured, platform)};
  }
  window_bytes_ = frees_at_launch(platform) ? SIZE_MAX : window_bytes(program_, figures, platform);
  temporaries_.reserve(program_.slots.size());
  for (const Slot& slot : program_.slots)
    temporaries_.emplace_back(devices, slot.type, program_.capacity.extents, Spread::split);
}

void XlaExecutor::run(size_t graph, std::span<Buffer* const> inputs, std::span<Buffer* const> outputs,
                      Extents extents) {
  const auto found = loaded_.find(variant_of(program_, graph, extents));
  if (found == loaded_.end())
    fail("xla: a batch of {} tokens in {} rows was not planned.", extents.tokens, extents.rows);
  const auto [executable, bytes] = found->second;

  arguments_.clear();
  for (Buffer* input : inputs) arguments_.push_back(&dynamic_cast<XlaBuffer&>(*input).arrays());
  queue_->make_room(bytes, window_bytes_);
  results_.clear();
  const std::shared_ptr<pjrt::Launch> launch = executable->launch(arguments_, results_);
  queue_->add(launch, bytes);
  for (size_t i = 0; i < outputs.size(); ++i)
    dynamic_cast<XlaBuffer&>(*outputs[i]).assign(std::move(results_.at(i)), extents, launch);
}

}  // namespace tightfit::xla
