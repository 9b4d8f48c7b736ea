// This file is for the front end that the Python command starts. The library opens no network connection, reads no
// Parquet and starts no Python by itself. So the command first asks what a job needs (tightfit/needs.h), provides it,
// and describes the result in one manifest. A program that sets no manifest gets an empty one.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tightfit/options.h"

namespace tightfit {

// python/tightfit/manifest.py writes this as JSON.
struct LaunchManifest {
  struct Download {
    std::string flag;  // "--model", "--tokenizer" or "--base-model", which an adapter's own base has too
    std::string name;
    std::string folder;
    // The Hub could not be reached, and its cache does not tell whether the model has sentence-transformers' modules.
    bool modules_are_unknown = false;
  };
  // A nameless file that is opened in place of the name that flags and messages use.
  struct StandIn {
    std::string file;
    std::string schema;  // a JSON file that lists the table's columns and declared classes, if there is one
    std::string origin;  // for people, such as "Parquet" or "from pandas"
    bool is_sheet = false;
    bool is_texts = false;  // it holds a list of texts, in the column `text`
  };
  // The command has failed. Only the engine can tell the other MPI ranks, so the engine shows the error.
  struct Failure {
    int status = 1;
    std::string message;
  };

  std::vector<Download> downloads;
  std::map<std::string, StandIn> frames;           // data from Python's memory, by a name such as "<train>"
  std::map<std::string, StandIn> tables;           // converted tables, by the path that the user gave
  size_t conversion_bytes = 0;                     // a bound on the command's memory while it converted them
  std::map<std::string, std::string> piped_files;  // the content of each pipe that has already been read, by its path
  std::vector<std::string> package_folders;        // Python's, where plugins are looked for
  std::vector<std::string> parquet_writer;         // the command line of the process that writes Parquet
  double seconds_spent = 0;                        // by the command; they count toward --max-time
  bool python_listens = false;                     // the process is a child of the Python package, which wants events
  std::optional<Failure> failure;
  // For --chat, by the folder of each tokenizer that has a chat template. A value is a JSON object: "before" and
  // "after" are the text around a user's message, "trims" says whether that is stripped, and "gap" is the white space
  // before the answer. Or else its "refusal" says why the template cannot be used.
  std::map<std::string, std::string> chat_frames;

  static LaunchManifest parse(std::string_view json);
  static LaunchManifest load(const std::string& file);
};

// While this lives, its manifest is the whole process's. Make and destroy it only while no job is running.
class LaunchScope {
 public:
  explicit LaunchScope(LaunchManifest manifest);
  LaunchScope(const LaunchScope&) = delete;
  LaunchScope& operator=(const LaunchScope&) = delete;
  ~LaunchScope();

 private:
  LaunchManifest manifest_;
  const LaunchManifest* outer_;
};

// This is the manifest of the newest `LaunchScope`.
const LaunchManifest& launch_manifest();

// These put the downloaded folders in place of Hub names, and keep the names in the fields that are for them.
void apply_manifest(const LaunchManifest& manifest, TrainOptions& options);
void apply_manifest(const LaunchManifest& manifest, PredictorOptions& options);
void apply_manifest(const LaunchManifest& manifest, TokenizeOptions& options);

}  // namespace tightfit
