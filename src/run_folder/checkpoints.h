#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/observer.h"
#include "io/state_file.h"

namespace tightfit {

// Without --save-every, where saving one takes so long.
double seconds_between_checkpoints(double saving_seconds);

// A checkpoint's name, which says what else it needs without its being read.
struct CheckpointName {
  int64_t step = 0;
  int64_t best_step = 0;  // of the best weights that wait beside it; 0 for none
  auto operator<=>(const CheckpointName&) const = default;
};

// A checkpoint that has been checked, as have its best weights.
struct SoundCheckpoint {
  CheckpointName name;
  std::unique_ptr<StateReader> file;
};

// One fold's files in a folder of checkpoints. It removes only those that the folder's manifest lists.
class Checkpoints {
 public:
  Checkpoints(Path folder, int32_t fold) : folder_(std::move(folder)), fold_(fold) {}

  Path path_of(CheckpointName name) const;
  Path best_weights(int64_t step) const;
  bool is_named_as_its_own(const Path& file) const;
  // Newest first.
  std::vector<CheckpointName> names() const;
  // Warns of each damaged one that it passes over.
  std::optional<SoundCheckpoint> newest_sound(Observer& observer) const;

  // Comes before a checkpoint or best weights are written.
  void claim(const Path& file) const;
  // Takes a copy of one of the checkpoints of `other`.
  void adopt(const Checkpoints& other, CheckpointName name) const;
  // Leaves `kept`, and the best weights that they need or that are from `best_step`.
  void keep_only(std::span<const CheckpointName> kept, int64_t best_step) const;
  // Leaves the newest two, and likewise.
  void prune(int64_t best_step) const;
  // Gives up all but the newest, if the disk is short of so many bytes and that makes room for them.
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
