// Names the digests that a run's record keeps of its inputs. The keys are "model", "model.2" for a fold's own, "folds",
// "teacher", and the "rows", "texts", "labels" and "ids" of each table, as in "train.texts".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/json.h"

namespace tightfit {

// In format 1 of a run's record, each key was an English phrase.
inline constexpr int64_t kRecordFormat = 2;

// Returns the digests in a record's header, under the keys of the current format.
Json::Object contents_in(const JsonFields& header);
// Turns a key into a phrase for messages, such as "the ids of --train".
std::string content_in_words(std::string_view key);

}  // namespace tightfit
