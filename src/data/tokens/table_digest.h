// Digests of each part of a table, so that a refusal to resume can say which part has changed.
#pragma once

#include <string>

#include "data/tokens/dataset.h"

namespace tightfit {

std::string digest_of_texts(const Dataset& table);
// With the weights. Format 1 took a class or a tag as a target for `every_output`, which is slow for many.
std::string digest_of_labels(const Dataset& table, bool every_output);
std::string digest_of_ids(const Dataset& table);

}  // namespace tightfit
