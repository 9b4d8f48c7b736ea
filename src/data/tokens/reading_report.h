// What an observer hears while a table is read.
#pragma once

#include "base/observer.h"
#include "data/tokens/dataset.h"

namespace tightfit {

// The observer outlives the result.
ReadingListener report_reading(const RowSource& source, Observer& observer);

// The header's line, if the tokens came from the cache.
void report_cache(const Dataset& data, Observer& observer);
// How its files turned out to be written, once they have been read.
void report_source(const RowSource& source, Observer& observer);

}  // namespace tightfit
