// Reports the progress and the findings of reading a table to an Observer.
#pragma once

#include "base/observer.h"
#include "data/tokens/dataset.h"

namespace tightfit {

// The observer must outlive the result.
ReadingListener report_reading(const RowSource& source, Observer& observer);

// Adds a line to the run's header if the tokens came from the cache.
void report_cache(const Dataset& data, Observer& observer);
// Reports how the source's files turned out to be written. Call it once they have been read.
void report_source(const RowSource& source, Observer& observer);

// Points out a \n or \t in --template, which a shell passes on as two characters.
void note_typed_escapes(std::string_view text_template, Observer& observer);

}  // namespace tightfit
