// Keeps the list of the files that a run has written. No other file is ever replaced or removed.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"

namespace tightfit {

// A file is listed before it is written and until it has been removed, so a process may be killed anywhere. Each call
// reads the list from the disk. For a run that is older than manifests, the list is inferred from the run's files.
class Manifest {
 public:
  static Manifest of_run(const Path& run);
  // A run's checkpoint/ is in the run's manifest. A folder in --checkpoint-dir has its own.
  static Manifest of_checkpoints(const Path& folder);

  // Some of the listed files may not exist.
  std::vector<Path> files() const;
  bool lists(const Path& file) const { return read().contains(name_of(file)); }
  // Refuses a file that exists and is not listed.
  void check_free(std::span<const Path> files) const;

  // Lists files that are about to be written, after `check_free`.
  void list(std::span<const Path> files) const;
  // Calls `list`, and creates the files' folders.
  void claim(std::span<const Path> files) const;
  void claim(const Path& file) const { claim(std::span(&file, 1)); }
  // Removes those of the files that are listed, in their order, and the folders that this leaves empty.
  void remove(std::span<const Path> files) const;
  void remove(const Path& file) const { remove(std::span(&file, 1)); }
  void remove_under(const Path& folder) const;
  // Removes what killed writers have left of listed files.
  void remove_partial_files() const;
  // Removes every listed file, and then the manifest.
  void remove_all() const;

 private:
  using Names = std::set<std::string>;
  enum class Kind : uint8_t { run, checkpoints };

  Manifest(Path folder, Path file, Kind kind) : folder_(std::move(folder)), file_(std::move(file)), kind_(kind) {}
  std::string name_of(const Path& file) const { return file.lexically_relative(folder_); }
  Names read() const;
  void write(const Names& names) const;

  Path folder_;
  Path file_;
  Kind kind_;
};

[[noreturn]] void refuse_as_in_the_way(const Path& file);

}  // namespace tightfit
