#pragma once

#include <functional>
#include <span>

#include "base/json.h"

namespace tightfit {

// The folder `--out`. Only the files named here are ever written or removed in it.
class RunFolder {
 public:
  // Touches nothing. Refuses a folder that holds a run, unless `overwrite`, or other files under a run's names.
  RunFolder(Path path, bool overwrite);

  Path model() const { return path_ / "model"; }
  Path adapter() const { return path_ / "adapter"; }
  Path config() const { return path_ / "config.json"; }
  Path plan() const { return path_ / "plan.json"; }
  Path log() const { return path_ / "log.jsonl"; }
  Path summary() const { return path_ / "summary.json"; }
  Path valid_predictions() const { return path_ / "valid_predictions.csv"; }
  Path test_predictions() const { return path_ / "test_predictions.csv"; }

  // Removes an earlier run and records `options`. An earlier model or adapter that is one of the new run's `sources`
  // stays until it is replaced.
  void begin(const Json::Object& options, std::span<const Path> sources) const;
  bool model_holds(const Path& folder) const;

 private:
  std::vector<Path> results() const;
  void check_free() const;

  Path path_;
  bool overwrite_;
};

// `fill` writes into an empty folder, which then becomes `folder` in one step.
void save_folder(const Path& folder, const std::function<void(const Path&)>& fill);

// Whether `folder` was some run's `--out`.
bool is_run_folder(const Path& folder);
// The folder with the model's own files: `folder`, or a run's `model/`, or failing that its `adapter/`.
Path model_folder_in(const Path& folder);

// Creates the folders that lead to `file`.
void create_parent_folders(const Path& file);

}  // namespace tightfit
