#include "run_folder/manifest.h"

#include <algorithm>
#include <optional>

#include "base/disks.h"
#include "base/error.h"
#include "base/json.h"
#include "run_folder/run_files.h"
#include "run_folder/run_folder.h"

namespace tightfit {
namespace {

namespace fs = std::filesystem;

constexpr int kManifestFormat = 1;

// A run may come from anywhere, and its list must not reach out of its folder.
bool stays_inside(const Path& name) {
  return !name.empty() && name.is_relative() &&
         std::ranges::none_of(name, [](const Path& part) { return part == ".." || part == "." || part.empty(); });
}

std::optional<std::vector<std::string>> stored_names(const Path& file) try {
  if (!is_present(file)) return std::nullopt;
  return JsonFields::load(file).strings("files");
} catch (const InputError&) {
  return std::nullopt;
}

// The files behind a link may be another run's. Only checkpoint/ may be one, to a larger disk.
bool is_behind_a_link(const Path& folder, const Path& name) {
  std::error_code ignored;
  for (Path parent = name.parent_path(); !parent.empty(); parent = parent.parent_path()) {
    if (folder / parent != RunFolder(folder).checkpoints() && is_symlink(folder / parent, ignored)) return true;
  }
  return false;
}

}  // namespace

void refuse_as_in_the_way(const Path& file) {
  refuse(
      "{} is in the way, and is not from a tightfit run that has its records there.\nMove it away, or name another "
      "--out.",
      file.string());
}

Manifest Manifest::of_run(const Path& run) { return {run, RunFolder(run).manifest(), Kind::run}; }

Manifest Manifest::of_checkpoints(const Path& folder) {
  const RunFolder run(folder.parent_path());
  if (run.checkpoints().filename() == folder.filename()) return of_run(run.path());
  return {folder, folder / run.manifest().filename(), Kind::checkpoints};
}

Manifest::Names Manifest::read() const {
  Names names;
  if (const std::optional<std::vector<std::string>> stored = stored_names(file_)) {
    names.insert(stored->begin(), stored->end());
  } else {
    for (const Path& file : kind_ == Kind::run ? infer_run_files(RunFolder(folder_)) : infer_checkpoint_files(folder_))
      names.insert(name_of(file));
  }
  std::erase_if(names, [&](const std::string& name) { return !stays_inside(name) || is_behind_a_link(folder_, name); });
  return names;
}

void Manifest::write(const Names& names) const {
  if (names.empty() && kind_ == Kind::checkpoints) {
    fs::remove(file_);
    return;
  }
  create_parent_folders(file_);
  const Json list = Json::Object{{std::string(kConfigFormatKey), kManifestFormat},
                                 {"files", Json::Array(names.begin(), names.end())}};
  write_file(file_, list.dump(2) + '\n');
}

std::vector<Path> Manifest::files() const {
  const Names names = read();
  std::vector<Path> files;
  files.reserve(names.size());
  for (const std::string& name : names) files.push_back(folder_ / name);
  return files;
}

void Manifest::check_free(std::span<const Path> files) const {
  const Names names = read();
  std::error_code ignored;
  for (const Path& file : files) {
    const Path name = name_of(file);
    const bool is_a_users_folder = is_directory(symlink_status(file, ignored)) && !is_scratch_folder(file);
    if (is_taken(file) && (is_a_users_folder || !names.contains(name))) refuse_as_in_the_way(file);
    for (Path parent = name.parent_path(); !parent.empty(); parent = parent.parent_path()) {
      const Path place = folder_ / parent;
      if (is_taken(place) && (!is_directory(place, ignored) || is_behind_a_link(folder_, name)))
        refuse_as_in_the_way(place);
    }
  }
}

void Manifest::list(std::span<const Path> files) const {
  check_free(files);
  Names names = read();
  const size_t before = names.size();
  for (const Path& file : files) names.insert(name_of(file));
  if (names.size() > before || !is_present(file_)) write(names);
}

void Manifest::claim(std::span<const Path> files) const {
  list(files);
  for (const Path& file : files) create_parent_folders(file);
}

void Manifest::remove(std::span<const Path> files) const {
  Names names = read();
  std::vector<Path> listed(files.begin(), files.end());
  std::erase_if(listed, [&](const Path& file) { return !names.contains(name_of(file)); });
  if (listed.empty()) return;
  // An inferred list is saved first, because it depends on files that are about to be removed.
  if (kind_ == Kind::run && !is_present(file_)) write(names);
  for (const Path& file : listed) {
    const Path name = name_of(file);
    std::error_code ignored;
    if (is_scratch_folder(file)) {
      fs::remove_all(file);
    } else if (!is_directory(symlink_status(file, ignored))) {
      fs::remove(file);
    }
    tightfit::remove_partial_files(file.parent_path(),
                                   [&](const std::string& whole) { return whole == file.filename(); });
    for (Path parent = name.parent_path(); !parent.empty(); parent = parent.parent_path())
      remove_if_empty(folder_ / parent);
    names.erase(name);
  }
  write(names);
}

void Manifest::remove_under(const Path& folder) const {
  std::vector<Path> inside = files();
  std::erase_if(inside, [&](const Path& file) { return !stays_inside(file.lexically_relative(folder)); });
  std::ranges::stable_partition(inside, marks_an_export);
  remove(inside);
}

void Manifest::remove_partial_files() const {
  Names names = read();
  names.insert(name_of(file_));
  std::set<Path> folders;
  for (const std::string& name : names) folders.insert(Path(name).parent_path());
  for (const Path& folder : folders) {
    tightfit::remove_partial_files(folder_ / folder,
                                   [&](const std::string& whole) { return names.contains(folder / whole); });
  }
}

void Manifest::remove_all() const {
  remove_partial_files();
  remove(files());
  fs::remove(file_);
  remove_if_empty(file_.parent_path());
}

}  // namespace tightfit
