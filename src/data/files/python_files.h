// Recognises the binary files in which Python saves data.
#pragma once

#include "base/files.h"

namespace tightfit {

// Refuses a pickle, a PyTorch file or a NumPy archive, and shows the Python code that turns it into a .npy file.
void refuse_python_file(const Path& path);

// Decides by the file's name, or else by its first bytes.
bool is_npy_file(const Path& path);

}  // namespace tightfit
