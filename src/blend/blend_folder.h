// Writes the folder that `blend --out` names. It replaces only an earlier blend, and never a trained run.
#pragma once

#include <span>

#include "base/disks.h"
#include "base/json.h"
#include "run_folder/run_folder.h"
#include "tightfit/options.h"
#include "tightfit/results.h"

namespace tightfit {

class BlendFolder {
 public:
  // Refuses a folder that is not free, and changes nothing.
  explicit BlendFolder(const BlendOptions& options);

  const RunFolder& files() const { return out_; }
  // Removes any earlier blend, and writes `config.json` with these entries.
  void begin(const Json::Object& entries);
  // Lists a file that is about to be written, and returns it.
  Path claim(Path file) const;
  // The summary marks the folder as whole.
  void finish(const BlendResult& result) const;

 private:
  void lock();

  RunFolder out_;
  FolderLock lock_;
};

}  // namespace tightfit
