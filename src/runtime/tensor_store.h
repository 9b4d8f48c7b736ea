#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/model.h"
#include "runtime/backend.h"

namespace tightfit {

struct StateId {
  static constexpr int32_t kWhole = -1;

  size_t parameter;
  StateKind kind;
  int32_t piece = kWhole;  // only spilled state is fetched in pieces
  bool operator==(const StateId&) const = default;
};

// A program's only way to weights, gradients and moments, so that it cannot tell resident state from streamed.
class TensorStore {
 public:
  virtual ~TensorStore() = default;
  // The next call will fetch it.
  virtual void prefetch(StateId /*id*/) {}
  // The buffer is valid until `release`. Gradients and moments start as zeros.
  virtual Buffer& fetch(StateId id) = 0;
  // The fetched buffer was changed.
  virtual void write_back(StateId id) = 0;
  virtual void release(StateId id) = 0;
};

}  // namespace tightfit
