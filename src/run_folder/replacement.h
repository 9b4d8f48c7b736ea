// Implements --overwrite: the new run is written inside the old one's folder, and takes its place once it has finished.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "run_folder/run_folder.h"

namespace tightfit {

// The run in `replacement/` is a run like any other, with a marker file that says what it is to replace.
class Replacement {
 public:
  explicit Replacement(const Path& run);

  const RunFolder& folder() const { return folder_; }
  bool exists() const { return is_present(marker_); }
  // Refuses a `replacement/` that is the user's.
  void check_free() const;
  // Returns the folds that have to finish before it replaces the old run.
  std::vector<int32_t> folds() const;
  // Whether it replaces the whole run, or else only its one fold.
  bool is_whole() const;
  bool has_finished() const;

  // Writes the marker, after removing any earlier replacement.
  void start(std::span<const int32_t> folds, bool is_whole) const;
  // When one fold is replaced, this copies the others' outcomes and log lines, which the tables are made from.
  void copy_other_folds(int32_t count) const;
  // Removes the old run's files, and moves these into their place. Nothing is changed if a user's file is in the way.
  void take_over() const;
  // Completes a `take_over` whose process was killed. The caller holds the run's lock.
  void finish_taking_over() const;
  bool is_taking_over() const;

 private:
  bool is_replaced(const Path& old_file) const;

  RunFolder run_;
  RunFolder folder_;
  Path marker_;
};

// Waits until no replacement is being moved into the run, so that a reader never finds it half moved.
void await_replacement(const Path& run);

}  // namespace tightfit
