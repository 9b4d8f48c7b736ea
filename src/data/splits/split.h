// Splits a table's rows into a training set and a validation set.
#pragma once

#include <cstdint>
#include <vector>

#include "data/labels/targets.h"

namespace tightfit {

// Both lists hold row numbers in ascending order.
struct RowSplit {
  std::vector<uint32_t> train;
  std::vector<uint32_t> valid;
};

std::vector<uint32_t> all_rows(size_t count);

// Holds out `fraction` of the rows, and at least one, in equal shares of each stratum. A class's only row stays in
// training.
RowSplit stratified_split(const Targets& targets, double fraction, uint64_t seed);
// Chooses `fraction` of `count` unlabelled rows at random, and at least one, and returns them unsorted.
std::vector<uint32_t> random_rows(size_t count, double fraction, uint64_t seed);

}  // namespace tightfit
