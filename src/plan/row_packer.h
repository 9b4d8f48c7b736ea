#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plan/batching.h"
#include "plan/lines.h"

namespace tightfit {

struct MicroBatch {
  Extents extents;  // on each of this process's devices, filler included
  std::span<const Place> places;
};

// Cuts rows into micro-batches, and shares each among the devices. Every row gets one place.
class RowPacker {
 public:
  RowPacker(const Batching& batching, const Backend& backend);

  // `lengths` must last until `next` has given nothing.
  void start(std::span<const int32_t> lengths);
  // Valid until the next call.
  std::optional<MicroBatch> next();
  bool is_done() const { return placed_ == lengths_.size(); }

 private:
  // The rows that one device takes back to back.
  struct Share {
    std::vector<uint32_t> rows;
    int64_t tokens = 0;
    size_t placed = 0;
  };

  void deal_rows();
  Extents take_back_to_back();

  Batching batching_;
  const Backend* backend_;
  LinePacker lines_;
  std::span<const int32_t> lengths_;

  size_t placed_ = 0;
  std::vector<Place> places_;

  std::vector<uint32_t> order_;
  std::vector<Share> shares_;
};

}  // namespace tightfit
