#include "base/temporary_folder.h"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "base/error.h"

namespace tightfit {

TemporaryFolder::TemporaryFolder(std::string_view flag) {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "tightfit-tokenizer-XXXXXX";
  if (!error && mkdtemp(name.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error)
    refuse("{}: a temporary folder cannot be made ({}).\nFree some space, or set TMPDIR to another folder.", flag,
           error.message());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace tightfit
