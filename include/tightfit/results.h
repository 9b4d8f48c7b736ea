#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tightfit {

// By name. A metric that does not apply, or that the rows leave undefined, is absent.
using Metrics = std::map<std::string, double>;

// For each value of the column --by, for each target, or for each type of entity.
using MetricsByValue = std::map<std::string, Metrics>;

// A run without folds has one of these.
struct FoldResult {
  int64_t fold = 0;
  Metrics metrics;        // on its held-out rows
  Metrics valid_metrics;  // on --valid, in a run that has folds as well
  Metrics test_metrics;
  int64_t steps = 0;
  int64_t kept_step = 0;  // after which it had the weights that were exported
  int64_t skipped_steps = 0;
  int64_t tokens = 0;
  double train_seconds = 0;
  int64_t peak_host_bytes = 0;  // the process's, up to the fold's end
  int64_t compilations = 0;     // likewise
  bool collapsed = false;
  bool finished = false;
  bool blended = true;  // it has a part in the mean of the folds
  std::vector<std::string> warnings;
};

// Describes the thresholds or cut points that were fitted to the held-out rows, for a metric that judges classes.
struct DecisionResult {
  std::string metric;
  double plain = 0;   // the score of a threshold of 0.5, of rounding, or of the likeliest class
  double tuned = 0;   // the score when each row is decided by what was fitted to other rows
  bool used = false;  // `tuned` is the higher; if not, the next three are empty
  // These go by label. A row gets the first of the grades, and the next for each cut point that its score reaches.
  std::map<std::string, double> thresholds;
  std::map<std::string, std::vector<double>> cut_points;
  std::map<std::string, std::vector<double>> grades;
};

// Holds what the command says of a run at its end, besides the metrics. It is no part of the JSON.
struct RunEnding {
  std::string metric;  // the run's --metric
  bool cross_validates = false;
  int64_t held_out_rows = 0;
  bool loses_to_baseline = false;
  std::string folder;                // --out, or the folder inside it of a replacement that has not finished
  std::vector<std::string> files;    // the main ones in `folder`
  bool has_model = false;            // a model or an adapter is among them
  std::optional<int64_t> fold_left;  // the first fold that has not finished
  int64_t texts_per_row = 0;         // that `answer_texts` takes for this model; 0 if it was trained on token ids
};

struct TrainResult {
  Metrics metrics;        // on the validation rows, if there are any; with folds, on the out-of-fold predictions
  Metrics valid_metrics;  // of the mean of the folds, on --valid
  Metrics test_metrics;   // if the test table has labels
  MetricsByValue metrics_by;
  MetricsByValue valid_metrics_by;
  MetricsByValue test_metrics_by;
  MetricsByValue metrics_by_target;  // of a regression on several, or a tagger's types; so are the next two
  MetricsByValue valid_metrics_by_target;
  MetricsByValue test_metrics_by_target;
  int64_t steps = 0;  // over all the folds, as are the next three
  int64_t skipped_steps = 0;
  int64_t tokens = 0;                      // real tokens in training steps
  double train_seconds = 0;                // inside training steps
  std::optional<double> expected_seconds;  // of the whole command, as it was foretold early in training
  int64_t planned_host_bytes = 0;
  int64_t peak_host_bytes = 0;
  int64_t compilations = 0;
  bool finished = false;
  std::vector<FoldResult> folds;
  std::vector<std::string> warnings;
  Metrics baseline_metrics;  // of a linear model of the tokens' n-grams, on the rows that `metrics` are of
  Metrics constant_metrics;  // of the best prediction that ignores the text, on those rows
  // The most that was in use on any device, where its allocator says.
  std::optional<int64_t> peak_device_bytes;
  std::optional<DecisionResult> decisions;
  // These metrics repeat another or mean nothing for this task, so tables for people leave them out.
  std::vector<std::string> hidden_metrics;
  RunEnding ending;
};

// A score here is that of `metric` on the held-out rows, with tuned decisions if the metric has such. A merge has no
// scores.
struct BlendResult {
  struct Run {
    std::string name;
    double weight = 0;
    std::optional<double> score;
    std::optional<double> plain_score;  // without the tuning, if the metric has any
  };

  std::vector<Run> runs;
  std::string metric;
  std::optional<double> score;  // each row is blended with weights that were fitted to other rows, as for `metrics`
  std::optional<double> equal_score;  // of the runs' plain mean
  std::optional<double> equal_plain_score;
  Metrics metrics;
  Metrics valid_metrics;
  Metrics test_metrics;
  std::optional<DecisionResult> decisions;
  std::string out;
  // These two are no part of the JSON.
  bool has_equal_weights = false;
  std::string verdict;  // says what scores better than the blend, if anything does
};

// Of one pass over a table: predicting, evaluating or tokenising.
struct PassResult {
  Metrics metrics;  // when evaluating
  MetricsByValue metrics_by;
  MetricsByValue metrics_by_target;
  int64_t rows = 0;
  int64_t tokens = 0;
  int64_t truncated_rows = 0;
  double seconds = 0;
  int64_t planned_host_bytes = 0;  // 0 when tokenising
  int64_t peak_host_bytes = 0;
  std::string task;    // these two are empty when tokenising
  std::string device;  // as --device would name it
  // When evaluating, tables for people leave these metrics out.
  std::vector<std::string> hidden_metrics;
};

// Holds a model's answers for texts that were given directly, and not in a table.
struct TextsResult {
  struct Score {
    std::string name;
    double value = 0;
  };

  struct Entity {
    int64_t start = 0;  // these two count the characters of the row's last text
    int64_t end = 0;
    std::string type;
    std::string text;
    double probability = 0;
  };

  struct Row {
    std::vector<std::string> texts;
    std::vector<Score> scores;  // the probability of each class or label, or the value of each target
    // This has the predicted class, the labels that apply, or the grade of each target if cut points were tuned.
    std::vector<std::string> classes;
    std::vector<Entity> entities;
  };

  std::string task;
  std::string label;  // the name of the label column, if each row gets exactly one class
  std::vector<Row> rows;
  std::string tuned;  // the tuned thresholds or cut points in words, if they chose the classes
};

// What a run would need, found without loading any weight.
struct PlanResult {
  struct Item {
    std::string name;
    int64_t bytes = 0;
  };

  // The room that the run needs in one folder.
  struct Place {
    std::string flag;  // the one that names the folder, such as "--out"
    std::string path;
    int64_t bytes = 0;
    int64_t free_bytes = 0;  // on its disk
    std::vector<Item> items;
  };

  bool fits = true;     // in memory
  std::string refusal;  // when it does not fit: by how much, and what to change
  std::string layout;
  std::string micro_batch;  // in words
  std::string recompute;
  std::string schedule;     // those three, and whatever else sets the plan apart
  std::vector<Item> items;  // on the fullest device; for the cpu back end, the same as `host_items`
  int64_t device_bytes = 0;
  std::optional<int64_t> device_memory;
  std::vector<Item> host_items;  // at the process's peak
  int64_t host_bytes = 0;        // their sum
  int64_t host_memory = 0;       // the budget
  std::optional<int64_t> minimum_host_bytes;
  int64_t steps = 0;
  int64_t tokens = 0;                       // real tokens in training steps
  std::optional<int64_t> estimated_cycles;  // for a TPU: the compiler's estimate for all the steps, on one device
  int64_t compilations = 0;
  std::vector<Place> disk;
  std::string chosen_flags;  // the hyperparameters that were left to the defaults, as flags
  // For a GPU, over all the steps and on one device: the bytes of every kernel's operands and results, and the kernels.
  std::optional<int64_t> traffic_bytes;
  std::optional<int64_t> kernels;
};

// A few steps of a tiny model on a device, against the same steps in f32 on the CPU.
struct DeviceTrial {
  std::string precision;
  std::string layout;
  bool passed = false;
  double loss_difference = 0;  // the largest, as is the next
  double logit_difference = 0;
  double tolerance = 0;
  std::string fault;  // the error that ended it, if one did
};

// One encoder block's share of a training step: forward, backward and update.
struct BlockTiming {
  std::string precision;
  int64_t hidden = 0;
  int64_t rows = 0;  // over all the devices, as is the rate
  int64_t length = 0;
  double seconds = 0;
  double flops_per_second = 0;
};

// One kind of device. A text is empty where there is nothing to say.
struct DeviceReport {
  std::string name;  // as --device takes it
  std::string hardware;
  std::string plugin;         // its path
  std::string plugin_origin;  // its wheel, or the variable that names it
  std::string problem;        // what is lacking or went wrong, and the remedy

  bool usable = false;  // it could be opened, which gives these
  std::string details;
  int64_t count = 0;
  std::optional<int64_t> memory;  // of each device
  std::string precision;          // what "auto" gives
  std::string plugin_version;

  bool failed = false;  // in a check, which gives these
  std::vector<DeviceTrial> trials;
  std::optional<BlockTiming> block;
};

struct DevicesResult {
  std::string version;
  std::string system;
  std::string automatic;  // what --device auto takes
  std::vector<DeviceReport> devices;
  bool checked = false;
  bool passed = true;  // no device failed its check
};

// What the commands print.
std::string to_text(const PlanResult& result);
std::string to_text(const DevicesResult& result);
std::string to_text(const BlendResult& result);
std::string to_text(const PassResult& result);
std::string to_text(const TextsResult& result);
// Gives the metrics, the headline, the files, and any `next_command`, whose words are quoted for a shell.
std::string to_text(const TrainResult& result, const std::vector<std::string>& next_command = {});
// Gives only the run's score beside its baseline.
std::string headline_of(const TrainResult& result);

// What `--json` prints.
std::string to_json(const DevicesResult& result);
std::string to_json(const PlanResult& result);
std::string to_json(const TrainResult& result);
std::string to_json(const BlendResult& result);
std::string to_json(const PassResult& result);
std::string to_json(const TextsResult& result);

}  // namespace tightfit
