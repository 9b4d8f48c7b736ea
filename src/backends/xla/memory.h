// What a Program takes of a device's memory.
#pragma once

#include <map>

#include "backends/xla/compiler.h"

namespace tightfit::xla {

// With the padding that the device adds.
size_t array_bytes(const Type& type, Extents extents, pjrt::Platform platform);

// What a call takes from its launch until it has run: its new results and its temporaries.
// `figures` may be all zeros, for a call that is not compiled yet.
size_t call_bytes(const Program& program, Variant variant, const pjrt::Figures& figures, pjrt::Platform platform);

// Whether a buffer's memory can be taken again as soon as its last use has been launched. That is so on a GPU, whose
// calls run in order on one stream, and there unfinished calls take no memory of their own.
inline bool frees_at_launch(pjrt::Platform platform) { return platform == pjrt::Platform::cuda; }

// How many bytes calls may take at once. Unless they are freed at launch, that is two of the largest, so that one
// always waits behind another.
size_t window_bytes(const Program& program, const std::map<Variant, pjrt::Figures>& figures, pjrt::Platform platform);

// The most that is live between calls, and the window.
Footprint footprint_of(const Program& program, const std::map<Variant, pjrt::Figures>& figures,
                       pjrt::Platform platform);

}  // namespace tightfit::xla
