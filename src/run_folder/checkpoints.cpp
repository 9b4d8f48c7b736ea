#include "run_folder/checkpoints.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>

#include "base/disks.h"
#include "run_folder/manifest.h"

namespace tightfit {
namespace {

// This much of the disk is left for the log and whatever else grows meanwhile.
constexpr uint64_t kSpareBytes = uint64_t{64} << 20U;
// By default a run saves this often, unless it would then train for less than so many times as long as it saves.
constexpr double kSecondsBetweenCheckpoints = 300;
constexpr double kTrainingPerSaving = 10;

int64_t number_after(std::string_view mark, std::string_view name) {
  int64_t number = 0;
  if (const size_t at = name.find(mark); at != std::string_view::npos) {
    std::from_chars(std::to_address(name.begin()) + at + mark.size(), std::to_address(name.end()), number);
  }
  return number;
}

std::span<const CheckpointName> newest(const std::vector<CheckpointName>& names, size_t count) {
  return std::span(names).first(std::min(count, names.size()));
}

}  // namespace

double seconds_between_checkpoints(double saving_seconds) {
  return std::max(kSecondsBetweenCheckpoints, kTrainingPerSaving * saving_seconds);
}

Path Checkpoints::path_of(CheckpointName name) const {
  return folder_ / fmt::format("fold-{}-step-{}{}.checkpoint", fold_, name.step,
                               name.best_step > 0 ? fmt::format("-best-{}", name.best_step) : "");
}

Path Checkpoints::best_weights(int64_t step) const {
  return folder_ / fmt::format("fold-{}-step-{}.weights", fold_, step);
}

bool Checkpoints::is_named_as_its_own(const Path& file) const {
  return file == folder_ / file.filename() && file.filename().native().starts_with(fmt::format("fold-{}-step-", fold_));
}

// The list includes files that a killed writer left half done.
std::vector<Path> Checkpoints::files() const {
  std::vector<Path> files = Manifest::of_checkpoints(folder_).files();
  std::erase_if(files, [&](const Path& file) { return !is_named_as_its_own(file); });
  return files;
}

void Checkpoints::claim(const Path& file) const { Manifest::of_checkpoints(folder_).claim(file); }

std::vector<CheckpointName> Checkpoints::names() const {
  std::vector<CheckpointName> names;
  for (const Path& file : files()) {
    const std::string text = file.filename();
    const CheckpointName name = {number_after("-step-", text), number_after("-best-", text)};
    if (path_of(name) == file && is_present(file)) names.push_back(name);
  }
  std::ranges::sort(names, std::greater());
  return names;
}

std::optional<SoundCheckpoint> Checkpoints::newest_sound(Observer& observer) const {
  const std::vector<CheckpointName> all = names();
  for (const CheckpointName name : all) {
    try {
      if (name.best_step > 0) {
        const Path weights = best_weights(name.best_step);
        if (!is_present(weights))
          throw DamagedFile(fmt::format("{} lacks {}.", path_of(name).string(), weights.filename().string()));
        const StateReader checked(weights);
      }
      return SoundCheckpoint{name, std::make_unique<StateReader>(path_of(name))};
    } catch (const DamagedFile& damage) {
      observer.warning(fmt::format("{}\n{}", damage.what(),
                                   name == all.back()
                                       ? "There is no earlier checkpoint, so those steps are taken again."
                                       : "The checkpoint before it is tried."));
    }
  }
  return std::nullopt;
}

void Checkpoints::adopt(const Checkpoints& other, CheckpointName name) const {
  if (name.best_step > 0) {
    claim(best_weights(name.best_step));
    copy_whole(other.best_weights(name.best_step), best_weights(name.best_step));
  }
  claim(path_of(name));
  copy_whole(other.path_of(name), path_of(name));
}

std::vector<Path> Checkpoints::files_not_needed_by(std::span<const CheckpointName> kept, int64_t best_step) const {
  std::vector<Path> spare = files();
  std::erase(spare, best_weights(best_step));
  for (const CheckpointName name : kept) {
    std::erase(spare, path_of(name));
    std::erase(spare, best_weights(name.best_step));
  }
  // A checkpoint is removed before the weights that it needs.
  std::ranges::partition(spare, [](const Path& file) { return file.extension() == ".checkpoint"; });
  return spare;
}

void Checkpoints::keep_only(std::span<const CheckpointName> kept, int64_t best_step) const {
  Manifest::of_checkpoints(folder_).remove(files_not_needed_by(kept, best_step));
}

void Checkpoints::prune(int64_t best_step) const { keep_only(newest(names(), 2), best_step); }

void Checkpoints::make_room(uint64_t bytes, int64_t best_step) const {
  const uint64_t free = Disk(folder_).free_bytes;
  if (free >= bytes + kSpareBytes) return;
  const std::vector<CheckpointName> all = names();
  uint64_t gained = 0;
  for (const Path& file : files_not_needed_by(newest(all, 1), best_step)) gained += bytes_under(file);
  if (free + gained >= bytes) keep_only(newest(all, 1), best_step);
}

void remove_checkpoints(const Path& folder, std::optional<int32_t> only_fold) {
  if (only_fold) {
    Checkpoints(folder, *only_fold).remove_all();
  } else {
    Manifest::of_checkpoints(folder).remove_under(folder);
  }
  remove_if_empty(folder);
}

}  // namespace tightfit
