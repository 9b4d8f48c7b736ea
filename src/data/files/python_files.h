#pragma once

#include "base/files.h"

namespace tightfit {

// Refuses a pickle, a PyTorch file or a NumPy archive, with the Python that turns it into a .npy file.
void refuse_python_file(const Path& path);

// By its name, or else by its first bytes.
bool is_npy_file(const Path& path);

}  // namespace tightfit
