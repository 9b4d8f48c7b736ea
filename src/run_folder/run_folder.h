// Names the files in a run's folder, and finds the models that a folder holds.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <array>
#include "base/json.h"

namespace tightfit {

// In `config.json`, this key marks the file as a run's.
inline constexpr std::string_view kConfigFormatKey = "tightfit_format";
inline constexpr int kConfigFormat = 2;
// Under this key, `config.json` repeats the options that the user left out, with the values that the run chose.
inline constexpr std::string_view kConfigDefaultsKey = "tightfit_defaults";

// A run predicts these: the rows that `metrics` are of, the --valid table of a run with folds, and --test.
enum class Predicted : uint8_t { held_out, valid, test };
inline constexpr std::array kPredicted = {Predicted::held_out, Predicted::valid, Predicted::test};

// These are only names. The run's manifest says which of the files there are its own.
class RunFolder {
 public:
  explicit RunFolder(Path path) : path_(std::move(path)) {}

  const Path& path() const { return path_; }
  // Returns the folder that holds model/ and adapter/: a fold's, or the run's own.
  Path exports(std::optional<int32_t> fold) const;
  Path model(std::optional<int32_t> fold) const { return exports(fold) / "model"; }
  Path adapter(std::optional<int32_t> fold) const { return exports(fold) / "adapter"; }
  Path config() const { return path_ / "config.json"; }
  Path plan() const { return path_ / "plan.json"; }
  Path log() const { return path_ / "log.jsonl"; }
  Path summary() const { return path_ / "summary.json"; }
  Path report() const { return path_ / "report.html"; }
  Path events() const { return path_ / "tensorboard"; }
  Path events(int32_t fold) const { return events() / exports(fold).filename(); }
  Path profile() const { return path_ / "profile.json"; }
  Path trace() const { return path_ / "profile.trace.json"; }
  Path valid_predictions() const { return path_ / "valid_predictions.csv"; }
  Path out_of_fold() const { return path_ / "oof.csv"; }
  Path test_predictions() const { return path_ / "test_predictions.csv"; }
  Path submission() const { return path_ / "submission.csv"; }
  Path checkpoints() const { return path_ / "checkpoint"; }
  // This folder holds what resuming and further folds need, even after the run has ended.
  Path records() const { return path_ / "records"; }
  Path record() const { return records() / "run.state"; }
  // A merged model has this in place of a record. It lists the rows that any of its models has trained on.
  Path merged_rows() const { return records() / "rows.state"; }
  Path outcome(int32_t fold) const;
  Path stored_predictions(Predicted table) const;
  Path manifest() const { return records() / "tightfit-manifest.json"; }

  // Returns the folder in which a run is staged that will replace this one.
  RunFolder replacement() const;
  bool is_staged() const { return !settled_.empty(); }
  // Returns where the files will be once the run has finished: in the run that it replaces, or else here.
  RunFolder settled() const { return RunFolder(is_staged() ? settled_ : path_); }

  // Lists the folds that have a folder, in order.
  std::vector<int32_t> fold_folders() const;
  // Lists the files and folders that any run might write here.
  std::vector<Path> contents() const;

 private:
  Path path_;
  Path settled_;
};

// `folder` is a model/ or an adapter/ of a run. `fill` writes into an empty folder, whose files then replace those that
// the run had in `folder`, and go into its manifest. What is there can be loaded only while it is whole.
void save_folder(const Path& folder, const std::function<void(const Path&)>& fill);
Path partial_folder(const Path& folder);

// Whether `folder` can be read as a run: it has a run's records, or is a copy of a run's config and exports.
bool is_run_folder(const Path& folder);
// Returns the run that `folder` is, or whose fold or export it is.
std::optional<Path> run_holding(const Path& folder);
// Whether `folder` is that of a run with folds, of which at least one has a folder.
bool has_folds(const Path& folder);
// Returns the folders with the models' own files: `folder` itself, or the model/ (failing that, the adapter/) of a run,
// of a fold, or of each of a run's folds. There is at least one.
std::vector<Path> model_folders_in(const Path& folder);
inline Path model_folder_in(const Path& folder) { return model_folders_in(folder).front(); }

bool lies_in(const Path& inner, const Path& outer);
// Creates the folders that lead to `file`.
void create_parent_folders(const Path& file, std::string_view flag = "--out");

}  // namespace tightfit
