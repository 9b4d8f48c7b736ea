// Makes a private folder for one job, and removes it afterwards.
#pragma once

#include <string_view>

#include "base/files.h"

namespace tightfit {

class TemporaryFolder {
 public:
  // `flag` is the option that needs the folder, for a message.
  explicit TemporaryFolder(std::string_view flag);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace tightfit
