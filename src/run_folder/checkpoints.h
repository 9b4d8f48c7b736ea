// Names, finds and prunes the checkpoints of one fold.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/observer.h"
#include "io/state_file.h"

namespace tightfit {

// Returns the interval that applies without --save-every, given how long one checkpoint takes to save.
double seconds_between_checkpoints(double saving_seconds);

// A checkpoint's name says which other file it needs, so that it need not be read to find out.
struct CheckpointName {
  int64_t step = 0;
  int64_t best_step = 0;  // the step of the best weights that are saved beside it; 0 for none
  auto operator<=>(const CheckpointName&) const = default;
};

// This checkpoint has passed the check for damage, and so have its best weights.
struct SoundCheckpoint {
  CheckpointName name;
  std::unique_ptr<StateReader> file;
};

// It removes only files that the folder's manifest lists.
class Checkpoints {
 public:
  Checkpoints(Path folder, int32_t fold) : folder_(std::move(folder)), fold_(fold) {}

  Path path_of(CheckpointName name) const;
  Path best_weights(int64_t step) const;
  bool is_named_as_its_own(const Path& file) const;
  // Lists the checkpoints, the newest first.
  std::vector<CheckpointName> names() const;
  // Warns of each damaged one that it passes over.
  std::optional<SoundCheckpoint> newest_sound(Observer& observer) const;

  // Lists a checkpoint or best weights in the manifest. Call this before writing the file.
  void claim(const Path& file) const;
  // Copies in one of the checkpoints of `other`.
  void adopt(const Checkpoints& other, CheckpointName name) const;
  // Removes all but `kept`, the best weights that they need, and the weights of `best_step`.
  void keep_only(std::span<const CheckpointName> kept, int64_t best_step) const;
  // Calls `keep_only` with the newest two checkpoints.
  void prune(int64_t best_step) const;
  // Removes all but the newest, if the disk lacks room for `bytes` and that would make enough.
  void make_room(uint64_t bytes, int64_t best_step) const;
  void remove_all() const { keep_only({}, 0); }

 private:
  std::vector<Path> files() const;
  std::vector<Path> files_not_needed_by(std::span<const CheckpointName> kept, int64_t best_step) const;

  Path folder_;
  int32_t fold_;
};

// Removes the listed checkpoints of one fold or of all, and then the folder if it is empty.
void remove_checkpoints(const Path& folder, std::optional<int32_t> only_fold = std::nullopt);

}  // namespace tightfit
