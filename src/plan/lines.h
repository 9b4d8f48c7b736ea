// Packs rows into the lines of micro-batches, for a back end that compiles each shape.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/type.h"

namespace tightfit {

// Where a row lies in a micro-batch.
struct Place {
  uint32_t row;  // among those being packed
  int32_t device;
  int32_t slot;   // among that device's rows, which fill its slots from 0
  int32_t first;  // among that device's tokens
};

// Whether `a` comes before `b` among a batching's shapes: by the length of their lines, and then by their count.
bool comes_before(const Extents& a, const Extents& b);

// A micro-batch has the shortest lines that hold the longest row left, and the fewest of them that hold all the rows
// which need so long a line. Each line takes the longest row that fits, again and again, so short rows fill the gaps.
class LinePacker {
 public:
  explicit LinePacker(int64_t devices) : rows_on_device_(devices) {}

  void start(std::span<const int32_t> lengths);
  bool is_done() { return first_left(0) == rows_.size(); }
  // Appends the next micro-batch's places, and returns its shape. The shapes are in order, and the last holds any row.
  Extents take(std::span<const Extents> shapes, std::vector<Place>& places);

 private:
  struct Row {
    int32_t length;
    uint32_t number;
  };

  size_t first_left(size_t from);
  void fill_line(const Extents& shape, int64_t line, std::vector<Place>& places);

  std::vector<Row> rows_;        // the longest first
  std::vector<uint32_t> later_;  // for a row that has a place, a later one to look at; else its own index
  std::vector<int32_t> rows_on_device_;
};

}  // namespace tightfit
