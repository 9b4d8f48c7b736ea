// Hashes each part of a table separately, so that a refusal to resume can say which part has changed.
#pragma once

#include <string>

#include "data/tokens/dataset.h"

namespace tightfit {

std::string digest_of_texts(const Dataset& table);
// Covers the weights too. `every_output` hashes classes and tags one-hot, as format 1 did, which is slow for many.
std::string digest_of_labels(const Dataset& table, bool every_output);
std::string digest_of_ids(const Dataset& table);

}  // namespace tightfit
