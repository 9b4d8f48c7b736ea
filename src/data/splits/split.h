#pragma once

#include <cstdint>
#include <vector>

#include "data/labels/targets.h"

namespace tightfit {

// Row numbers, each list in ascending order.
struct RowSplit {
  std::vector<uint32_t> train;
  std::vector<uint32_t> valid;
};

std::vector<uint32_t> all_rows(size_t count);

// Holds out `fraction` of the rows, and at least one, in equal shares of each stratum. A class's only row stays in
// training.
RowSplit stratified_split(const Targets& targets, double fraction, uint64_t seed);
// As many of `count` rows that have no labels, in no order.
std::vector<uint32_t> random_rows(size_t count, double fraction, uint64_t seed);

}  // namespace tightfit
