#include "run_folder/replacement.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <string>
#include <thread>

#include "base/disks.h"
#include "base/error.h"
#include "base/stop.h"
#include "run_folder/checkpoints.h"
#include "run_folder/fold_outcome.h"
#include "run_folder/manifest.h"
#include "run_folder/run_files.h"
#include "run_folder/run_log.h"

namespace tightfit {
namespace {

namespace fs = std::filesystem;

// Once the marker has this key, the new run is whole and the move only ever goes forward.
constexpr std::string_view kIncoming = "incoming";
constexpr std::string_view kOutgoing = "outgoing";

// The marker may be removed at any moment by the process that takes over.
JsonFields read_marker(const Path& file) try { return JsonFields::load(file); } catch (const InputError&) {
  return {Json::Object{}, file.string()};
}

std::vector<std::string> names_within(const Path& folder, std::span<const Path> files) {
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const Path& file : files) names.push_back(file.lexically_relative(folder));
  return names;
}

}  // namespace

Replacement::Replacement(const Path& run)
    : run_(run), folder_(run_.replacement()), marker_(folder_.path() / "tightfit-replaces.json") {}

void Replacement::check_free() const {
  const Path& path = folder_.path();
  std::error_code ignored;
  if (!is_taken(path)) return;
  if (!is_directory(symlink_status(path, ignored))) refuse_as_in_the_way(path);
  if (exists()) return;
  for (const auto& entry : fs::directory_iterator(path)) {
    if (!entry.path().filename().native().starts_with(marker_.filename().native())) refuse_as_in_the_way(path);
  }
}

std::vector<int32_t> Replacement::folds() const {
  const JsonFields marker = read_marker(marker_);
  std::vector<int32_t> folds;
  for (const Json& fold : marker.list("folds")) {
    if (const auto* number = fold.get_if<int64_t>()) folds.push_back(static_cast<int32_t>(*number));
  }
  return folds;
}

bool Replacement::is_whole() const { return read_marker(marker_).flag("whole", true) || folds().empty(); }

bool Replacement::is_taking_over() const { return exists() && read_marker(marker_).has(kIncoming); }

bool Replacement::has_finished() const {
  return std::ranges::all_of(folds(), [&](int32_t fold) { return holds_finished_outcome(folder_.outcome(fold)); });
}

void Replacement::start(std::span<const int32_t> folds, bool is_whole) const {
  if (exists()) {
    // Without its record, what is left of it cannot be resumed.
    Manifest::of_run(folder_.path()).remove(folder_.record());
    Manifest::of_run(folder_.path()).remove_all();
  }
  create_parent_folders(marker_);
  remove_partial_files(folder_.path(), [&](const std::string& name) { return name == marker_.filename(); });
  const Json marker = Json::Object{{"folds", Json::Array(folds.begin(), folds.end())}, {"whole", is_whole}};
  write_file(marker_, marker.dump(2) + '\n');
}

void Replacement::copy_other_folds(int32_t count) const {
  const Manifest manifest = Manifest::of_run(folder_.path());
  const int32_t own = folds().front();
  for (int32_t fold = 0; fold < count; ++fold) {
    if (fold == own) continue;
    manifest.claim(folder_.log());
    take_fold_lines(folder_.log(), fold, run_.log(), std::numeric_limits<int64_t>::max());
    if (!is_present(run_.outcome(fold))) continue;
    manifest.claim(folder_.outcome(fold));
    copy_whole(run_.outcome(fold), folder_.outcome(fold));
  }
}

// Replacing one fold replaces that fold's files, and those at the top, which are made from all the folds.
bool Replacement::is_replaced(const Path& old_file) const {
  const int32_t fold = folds().front();
  const auto holds_it = [&](Predicted table) { return old_file == run_.stored_predictions(table); };
  return std::ranges::any_of(kPredicted, holds_it) || run_.path() / old_file.filename() == old_file ||
         old_file == run_.outcome(fold) || lies_in(old_file.parent_path(), run_.exports(fold)) ||
         old_file.parent_path() == run_.events(fold) ||
         Checkpoints(run_.checkpoints(), fold).is_named_as_its_own(old_file);
}

void Replacement::take_over() const {
  const Manifest old = Manifest::of_run(run_.path());
  std::vector<Path> incoming = Manifest::of_run(folder_.path()).files();
  std::vector<Path> outgoing = old.files();
  std::erase_if(incoming, [](const Path& file) { return !is_taken(file); });
  if (!is_whole()) {
    // The run's record says where its other folds' checkpoints are.
    std::erase(incoming, folder_.record());
    std::erase_if(outgoing, [&](const Path& file) { return !is_replaced(file); });
  }
  // No export can be loaded while it is half there, and the summary marks a run as whole.
  std::ranges::stable_partition(outgoing, marks_an_export);
  std::ranges::stable_partition(outgoing, [&](const Path& file) { return file == run_.summary(); });
  std::ranges::stable_partition(incoming, [](const Path& file) { return !marks_an_export(file); });
  std::ranges::stable_partition(incoming, [&](const Path& file) { return file != folder_.summary(); });

  const std::vector<std::string> names = names_within(folder_.path(), incoming);
  std::vector<Path> targets;
  targets.reserve(names.size());
  for (const std::string& name : names) targets.push_back(run_.path() / name);
  try {
    old.check_free(targets);
  } catch (const InputError& error) {
    refuse("{}\nThe new run is whole in {}, and the same command with --resume in place of --overwrite then moves it.",
           error.what(), folder_.path().string());
  }
  Json marker = read_marker(marker_).json();
  marker.set(kIncoming, list_of(names));
  marker.set(kOutgoing, list_of(names_within(run_.path(), outgoing)));
  write_file(marker_, marker.dump(2) + '\n');
  finish_taking_over();
}

void Replacement::finish_taking_over() const {
  if (!is_taking_over()) return;
  const JsonFields marker = read_marker(marker_);
  const Manifest old = Manifest::of_run(run_.path());
  const Manifest fresh = Manifest::of_run(folder_.path());
  const std::vector<std::string> incoming = marker.strings(kIncoming);
  const auto waits = [&](const std::string& name) { return is_taken(folder_.path() / name); };

  std::vector<Path> files;
  for (const std::string& name : marker.strings(kOutgoing)) {
    if (std::ranges::count(incoming, name) == 0 || waits(name)) files.push_back(run_.path() / name);
  }
  old.remove_partial_files();
  old.remove(files);

  files.clear();
  for (const std::string& name : incoming) {
    if (waits(name) && fresh.lists(folder_.path() / name)) files.push_back(run_.path() / name);
  }
  old.claim(files);
  for (const Path& file : files) fs::rename(folder_.path() / file.lexically_relative(run_.path()), file);
  sync_folders_of(files);
  fresh.remove_all();
  fs::remove(marker_);
  remove_if_empty(folder_.path());
}

void await_replacement(const Path& run) {
  const Replacement replacement(run);
  // Whoever holds the lock is moving the files.
  for (FolderLock lock; replacement.is_taking_over(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    obey_stop_request("waiting for a run to be replaced");
    if (lock.take(run)) replacement.finish_taking_over();
  }
}

}  // namespace tightfit
