// Reads the files by which sentence-transformers makes an embedding: `modules.json` and each module's config.
#pragma once

#include <optional>

#include "model_files/embedding.h"
#include "model_files/model_folder.h"

namespace tightfit {

// Returns the folder itself, except in the oldest layout, whose transformer lies in a folder such as `0_Transformer`.
Path transformer_folder_in(const Path& folder);

// Follows the folder's modules if it lists any, and otherwise takes the vector that its classifier would read.
// `pooling` replaces the pooling alone. Refuses by name a module or option that is not implemented. Reads no weights.
Embedding read_embedding(const ModelFolder& folder, std::optional<Pooling> pooling);

}  // namespace tightfit
