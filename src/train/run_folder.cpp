#include "train/run_folder.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace tightfit {
namespace {

namespace fs = std::filesystem;

// In `config.json`, this key marks the folder as ours.
constexpr std::string_view kFormatKey = "tightfit_format";
constexpr int kFormat = 1;

bool lies_in(const Path& inner, const Path& outer) {
  const Path inside = weakly_canonical(inner);
  const Path outside = weakly_canonical(outer);
  return std::ranges::mismatch(outside, inside).in1 == outside.end();
}

}  // namespace

RunFolder::RunFolder(Path path, bool overwrite) : path_(std::move(path)), overwrite_(overwrite) { check_free(); }

std::vector<Path> RunFolder::results() const {
  return {summary(), valid_predictions(), test_predictions(), log(), plan(), model(), adapter()};
}

void RunFolder::check_free() const {
  std::error_code ignored;
  if (is_taken(path_) && !is_directory(path_, ignored)) refuse("--out: {} is a file.\nName a folder.", path_.string());
  if (is_run_folder(path_)) {
    if (overwrite_) return;
    refuse("--out: {} already holds a run{}.\nName another folder, or pass --overwrite to replace that run.",
           path_.string(), is_taken(summary()) ? "" : ", which has not finished");
  }
  std::vector<Path> needed = results();
  needed.push_back(config());
  if (const auto taken = std::ranges::find_if(needed, is_taken); taken != needed.end()) {
    refuse("--out: {} is in the way, and is not from a tightfit run.\nName another folder, or move it away.",
           taken->string());
  }
}

void RunFolder::begin(const Json::Object& options, std::span<const Path> sources) const {
  check_free();
  create_parent_folders(config());
  Json::Object record = {{std::string(kFormatKey), kFormat}};
  record.insert(record.end(), options.begin(), options.end());
  AtomicFile file(config());
  file.write(Json(std::move(record)).dump(2) + '\n');

  for (const Path& result : results()) {
    if (std::ranges::none_of(sources, [&](const Path& source) { return lies_in(source, result); }))
      fs::remove_all(result);
  }
  file.commit();
}

bool RunFolder::model_holds(const Path& folder) const { return lies_in(folder, model()); }

void save_folder(const Path& folder, const std::function<void(const Path&)>& fill) {
  const Path fresh = folder.parent_path() / ("." + folder.filename().string() + ".partial");
  const Path old = folder.parent_path() / ("." + folder.filename().string() + ".old");
  fs::remove_all(fresh);
  fs::create_directory(fresh);
  try {
    fill(fresh);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(fresh, ignored);
    throw;
  }
  fs::remove_all(old);
  if (is_taken(folder)) fs::rename(folder, old);
  fs::rename(fresh, folder);
  // On a network disk, files that are still open cannot go yet. The next save removes them.
  std::error_code ignored;
  fs::remove_all(old, ignored);
}

bool is_run_folder(const Path& folder) {
  try {
    return !Json::load(folder / "config.json")[kFormatKey].is_null();
  } catch (const InputError&) {
    return false;
  }
}

Path model_folder_in(const Path& folder) {
  if (!is_run_folder(folder)) return folder;
  for (const char* saved : {"model", "adapter"}) {
    if (is_taken(folder / saved)) return folder / saved;
  }
  refuse("{}: this run has saved no model.\nWait for it to finish, or train it again without --export none.",
         folder.string());
}

void create_parent_folders(const Path& file) {
  std::error_code error;
  if (file.has_parent_path()) create_directories(file.parent_path(), error);
  if (error) {
    refuse("{}: the folder cannot be created ({}).\nChoose another --out.", file.parent_path().string(),
           error.message());
  }
}

}  // namespace tightfit
