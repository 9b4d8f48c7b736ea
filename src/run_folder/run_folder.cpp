#include "run_folder/run_folder.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/disks.h"
#include "base/error.h"
#include "run_folder/blend_record.h"
#include "run_folder/manifest.h"
#include "run_folder/replacement.h"
#include "run_folder/run_files.h"

namespace tightfit {
namespace {

namespace fs = std::filesystem;

// Reading a pipe or a device might never end.
Path without_devices(Path folder) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({".json", ".txt", ".model", ".jinja", ".safetensors", ".bin"});
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (std::ranges::count(kEndings, entry.path().extension().string()) > 0 && entry.is_other(ignored))
      refuse("{}: is a pipe or a device, in a model's folder.\nPut the file itself there.", entry.path().string());
  }
  return folder;
}

std::optional<Path> export_in(const Path& folder) {
  // A folder that holds only the user's own files is no export.
  if (is_taken(folder / "model/config.json")) return folder / "model";
  if (is_taken(folder / "adapter/adapter_config.json")) return folder / "adapter";
  return std::nullopt;
}

bool has_a_runs_config(const RunFolder& run) try {
  return !Json::load(run.config())[kConfigFormatKey].is_null();
} catch (const InputError&) {
  return false;
}

// Returns the path that each file of `fresh` will have in `folder`.
std::vector<Path> places_in(const Path& folder, const Path& fresh) {
  std::vector<Path> files;
  for (const auto& entry : fs::recursive_directory_iterator(fresh)) {
    if (!entry.is_directory()) files.push_back(folder / entry.path().lexically_relative(fresh));
  }
  std::ranges::stable_partition(files, [](const Path& file) { return !marks_an_export(file); });
  return files;
}

}  // namespace

Path RunFolder::exports(std::optional<int32_t> fold) const {
  return fold ? path_ / fmt::format("fold-{}", *fold) : path_;
}

Path RunFolder::outcome(int32_t fold) const { return records() / fmt::format("fold-{}.state", fold); }

Path RunFolder::stored_predictions(Predicted table) const {
  return records() / fmt::format("{}-predictions.state", table == Predicted::held_out ? "held-out"
                                                         : table == Predicted::valid  ? "valid"
                                                                                      : "test");
}

RunFolder RunFolder::replacement() const {
  RunFolder staged(path_ / "replacement");
  staged.settled_ = path_;
  return staged;
}

std::vector<int32_t> RunFolder::fold_folders() const {
  std::vector<int32_t> folds;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(path_, ignored)) {
    const std::string name = entry.path().filename();
    int32_t fold = 0;
    std::from_chars(std::to_address(name.begin()) + (name.find('-') + 1), std::to_address(name.end()), fold);
    if (fold >= 0 && exports(fold).filename() == name) folds.push_back(fold);
  }
  std::ranges::sort(folds);
  return folds;
}

std::vector<Path> RunFolder::contents() const {
  std::vector paths = {config(),
                       summary(),
                       report(),
                       submission(),
                       test_predictions(),
                       valid_predictions(),
                       out_of_fold(),
                       records(),
                       checkpoints(),
                       events(),
                       log(),
                       profile(),
                       trace(),
                       plan(),
                       model({}),
                       adapter({})};
  for (const int32_t fold : fold_folders()) paths.insert(paths.end(), {model(fold), adapter(fold)});
  return paths;
}

Path partial_folder(const Path& folder) {
  return folder.parent_path() / ("." + folder.filename().string() + ".partial");
}

void save_folder(const Path& folder, const std::function<void(const Path&)>& fill) {
  const Path parent = folder.parent_path();
  const Manifest manifest = Manifest::of_run(holds_records(RunFolder(parent)) ? parent : parent.parent_path());
  const Path fresh = partial_folder(folder);
  manifest.claim(fresh);
  fs::remove_all(fresh);
  fs::create_directories(fresh);
  std::vector<Path> files;
  try {
    fill(fresh);
    files = places_in(folder, fresh);
    manifest.check_free(files);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(fresh, ignored);
    throw;
  }
  manifest.remove_under(folder);
  const bool holds_users_files = is_taken(folder);
  manifest.list(files);
  if (holds_users_files) {
    for (const Path& file : files) {
      create_parent_folders(file);
      fs::rename(fresh / file.lexically_relative(folder), file);
    }
    sync_folders_of(files);
  } else {
    fs::rename(fresh, folder);
    sync_folder(parent);
  }
  manifest.remove(fresh);
}

bool is_run_folder(const Path& folder) {
  const RunFolder run(folder);
  return holds_records(run) || ((export_in(folder) || !run.fold_folders().empty()) && has_a_runs_config(run));
}

std::optional<Path> run_holding(const Path& folder) {
  std::error_code ignored;
  Path place = canonical(folder, ignored);
  if (place.empty()) return std::nullopt;
  if (!is_run_folder(place) && (place.filename() == "model" || place.filename() == "adapter"))
    place = place.parent_path();
  if (!is_run_folder(place) && place.filename().native().starts_with("fold-")) place = place.parent_path();
  return is_run_folder(place) ? std::optional(place) : std::nullopt;
}

bool has_folds(const Path& folder) {
  await_replacement(folder);
  return is_run_folder(folder) && !export_in(folder) && !RunFolder(folder).fold_folders().empty();
}

std::vector<Path> model_folders_in(const Path& folder) {
  await_replacement(folder);
  if (!is_run_folder(folder)) {
    const bool is_a_fold = !is_present(folder / "config.json") && is_run_folder(folder / "..");
    if (is_a_fold) await_replacement(folder / "..");
    return {without_devices(is_a_fold ? export_in(folder).value_or(folder) : folder)};
  }
  if (const std::optional<Path> own = export_in(folder)) return {without_devices(*own)};
  const RunFolder run(folder);
  std::vector<Path> folders;
  for (const int32_t fold : run.fold_folders()) {
    if (const std::optional<Path> saved = export_in(run.exports(fold))) folders.push_back(without_devices(*saved));
  }
  if (!folders.empty()) return folders;
  if (!blended_runs(folder).empty())
    refuse(
        "{}: is a blend of several runs, and has no model of its own.\nName one of its runs, or pass it to train as "
        "--teacher.",
        folder.string());
  refuse(
      "{}: this run has saved no model.\nLet it finish, with --resume if it was stopped, or train it again without "
      "--export none.",
      folder.string());
}

bool lies_in(const Path& inner, const Path& outer) {
  // A pipe's name cannot be resolved to a path.
  std::error_code unresolved;
  const Path inside = weakly_canonical(absolute(inner), unresolved);
  const Path outside = weakly_canonical(absolute(outer), unresolved);
  return !outside.empty() && std::ranges::mismatch(outside, inside).in1 == outside.end();
}

void create_parent_folders(const Path& file, std::string_view flag) {
  std::error_code error;
  if (file.has_parent_path()) create_directories(file.parent_path(), error);
  if (error) {
    refuse("{}: the folder cannot be created ({}).\nChoose another {}.", file.parent_path().string(), error.message(),
           flag);
  }
}

}  // namespace tightfit
