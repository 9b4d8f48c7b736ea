#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/json.h"

namespace tightfit {

// In `config.json`, this key marks the folder as ours.
inline constexpr std::string_view kConfigFormatKey = "tightfit_format";
inline constexpr int kConfigFormat = 1;

// The names in a run's folder. Nothing else in it is ever written or removed.
class RunFolder {
 public:
  explicit RunFolder(Path path) : path_(std::move(path)) {}

  const Path& path() const { return path_; }
  // The folder that holds model/ and adapter/: a fold's, or the run's own.
  Path exports(std::optional<int32_t> fold) const;
  Path model(std::optional<int32_t> fold) const { return exports(fold) / "model"; }
  Path adapter(std::optional<int32_t> fold) const { return exports(fold) / "adapter"; }
  Path config() const { return path_ / "config.json"; }
  Path plan() const { return path_ / "plan.json"; }
  Path log() const { return path_ / "log.jsonl"; }
  Path summary() const { return path_ / "summary.json"; }
  Path report() const { return path_ / "report.html"; }
  Path events() const { return path_ / "tensorboard"; }
  Path profile() const { return path_ / "profile.json"; }
  Path trace() const { return path_ / "profile.trace.json"; }
  Path valid_predictions() const { return path_ / "valid_predictions.csv"; }
  Path out_of_fold() const { return path_ / "oof.csv"; }
  Path test_predictions() const { return path_ / "test_predictions.csv"; }
  Path submission() const { return path_ / "submission.csv"; }
  Path checkpoints() const { return path_ / "checkpoint"; }
  // What resuming and further folds need, even after the run has ended.
  Path records() const { return path_ / "records"; }
  Path record() const { return records() / "run.state"; }
  Path outcome(int32_t fold) const;

  // The folds that have a folder, in order.
  std::vector<int32_t> fold_folders() const;
  // All but the config, in the order in which they can be removed without leaving what looks like a whole run.
  std::vector<Path> contents() const;
  void write_config(const Json::Object& options) const;

 private:
  Path path_;
};

// `fill` writes into an empty folder, which then becomes `folder` in one step.
void save_folder(const Path& folder, const std::function<void(const Path&)>& fill);
Path partial_folder(const Path& folder);

// Whether `folder` was some run's `--out`.
bool is_run_folder(const Path& folder);
// Whether it was that of a run with folds, of which at least one has a folder.
bool has_folds(const Path& folder);
// The folders with the models' own files: `folder` itself, or the model/ (failing that, the adapter/) of a run, of a
// fold, or of each of a run's folds. There is at least one.
std::vector<Path> model_folders_in(const Path& folder);
inline Path model_folder_in(const Path& folder) { return model_folders_in(folder).front(); }

bool lies_in(const Path& inner, const Path& outer);
// Creates the folders that lead to `file`.
void create_parent_folders(const Path& file, std::string_view flag = "--out");

}  // namespace tightfit
