#include "data/files/python_files.h"

#include <algorithm>
#include <span>
#include <string>

#include "base/error.h"
#include "base/json.h"
#include "base/wording.h"
#include "data/files/file_checks.h"
#include "data/files/npy_array.h"

namespace tightfit {
namespace {

// Reads nothing from a pipe, because those bytes would be lost to the real reader.
std::string first_bytes(const Path& path) {
  if (std::error_code ignored; !can_be_read_again(path) || is_directory(path, ignored)) return "";
  const InputFile file(path);
  std::string bytes(std::min<uint64_t>(file.size(), kNpyMagic.size()), '\0');
  file.read_at(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string extension_of(const Path& path) { return ascii_lowercase(path.extension().string()); }

std::string as_python_string(const Path& path) { return Json(path.string()).dump(); }

}  // namespace

void refuse_python_file(const Path& path) {
  const std::string head = first_bytes(path);
  if (head == kNpyMagic) return;
  const std::string extension = extension_of(path);
  const bool pickled = head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
  const std::string source = as_python_string(path);
  const std::string target = as_python_string(Path(path).replace_extension(".npy"));

  // The name alone is not enough, since Portuguese text is saved as .pt too.
  if ((extension == ".pt" || extension == ".pth") && (pickled || head.starts_with("PK\x03\x04"))) {
    refuse(
        "{}: is a PyTorch file, which is not read as data.\nIf it holds one tensor, this saves it as a .npy file:\n"
        "import numpy as np, torch\nnp.save({}, np.asarray(torch.load({}, map_location=\"cpu\")))",
        path.string(), target, source);
  }
  if (extension == ".npz") {
    refuse(
        "{}: is an archive of several arrays.\nThis saves each as a .npy file:\n"
        "import numpy as np\nfor name, array in np.load({}).items(): np.save({} + name + \".npy\", array)",
        path.string(), source, as_python_string(Path(path).replace_extension() += "_"));
  }
  if (pickled || extension == ".pkl" || extension == ".pickle") {
    refuse(
        "{}: is a pickle, which can run code and so is never read as data.\n"
        "Save a DataFrame with to_csv. If you trust the file and it holds ids, masks or labels, this saves a .npy "
        "file:\n"
        "import pickle, numpy as np\nnp.save({}, np.asarray(pickle.load(open({}, \"rb\"))))",
        path.string(), target, source);
  }
}

bool is_npy_file(const Path& path) { return extension_of(path) == ".npy" || first_bytes(path) == kNpyMagic; }

}  // namespace tightfit
