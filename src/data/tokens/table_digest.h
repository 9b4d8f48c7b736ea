// A table's digests by part, so that a refusal can say which has changed, and their keys in a run's record.
#pragma once

#include <string>

#include "data/tokens/dataset.h"

namespace tightfit {

std::string digest_of_texts(const Dataset& table);
// With the weights. Format 1 took a class or a tag as a target for `every_output`, which is slow for many.
std::string digest_of_labels(const Dataset& table, bool every_output);
std::string digest_of_ids(const Dataset& table);

inline std::string texts_key(const std::string& flag) { return "the texts of " + flag + ", or their tokenizer,"; }
inline std::string labels_key(const std::string& flag) { return "the labels or weights of " + flag; }
inline std::string ids_key(const std::string& flag) { return "the ids of " + flag; }

}  // namespace tightfit
