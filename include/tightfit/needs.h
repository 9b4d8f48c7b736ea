// This file is for the front end that the Python command starts. It says what the command must download or convert
// before a job can run. tightfit/launch_manifest.h is the way back.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "tightfit/options.h"

namespace tightfit {

// python/tightfit/needs.py reads this as JSON.
struct Needs {
  struct Download {
    std::string flag;
    std::string name;  // no file or folder has this name
  };

  std::string command;
  std::map<std::string, std::string> piped_files;  // what was read from each pipe, which the manifest must hand back

  std::vector<Download> downloads;
  std::vector<std::string> models;  // local ones too, since they may be adapters or record the columns
  std::string revision;             // of the one --model among the downloads
  bool needs_bases = false;         // no flag names a base, so each adapter needs its own
  std::string config_base;          // the base that --config names, which then replaces an adapter's own
  bool reads_model_weights = false;
  bool reads_adapter_weights = false;
  std::vector<std::string> chat_sources;  // under --chat, the models and tokenizers whose template may be wanted

  std::vector<std::string> tables;  // those with labels; the next two are tables as well
  std::string predicted_table;
  std::string sample_submission;
  std::string sheet;
  std::vector<std::string> columns;  // all that the options name
  std::string text_template;
  bool names_text = false;  // if not, the model's record may name the column
  bool names_label = false;

  Resources resources;
  std::string out;
  bool quiet = false;

  // Reads a file that can be read only once into `piped_files`, and leaves any other file alone.
  void keep_if_piped(const std::string& file);

  // `given` names the options that were flags, as for `read_config`. Set `command` first.
  void add(TrainOptions options, std::span<const std::string> given);
  void add(const PredictorOptions& options);
  void add(PredictOptions options);
  void add(EvaluateOptions options);
  void add(TokenizeOptions options);
  void add(const BlendOptions& options);
  void add(const DevicesOptions& options);
};

std::string to_json(const Needs& needs);

// Says in JSON whether the `config.json` in a downloaded folder is supported, and if not, why. It reads no weights.
// The reason calls the model by its `name`.
std::string describe_support(const std::string& folder, const std::string& name);

}  // namespace tightfit
