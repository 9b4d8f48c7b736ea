// The options of each job. A field is the flag of the same name, and a choice is spelled as on the command line.
// An empty string, list or optional takes the default that `tightfit COMMAND --help` describes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tightfit {

// How tables are written. Whatever is left out is detected.
struct Reading {
  std::string delimiter;
  std::string encoding;
  std::string quotes;
  std::string decimal;
  std::optional<int64_t> skip_lines;
  std::string sheet;  // for the `tightfit` command, which converts workbooks
};

struct Columns {
  std::vector<std::string> text;  // one column, or a pair
  std::vector<std::string> label;
  std::string id;
  bool no_header = false;
  std::string text_template;      // --template
  std::vector<std::string> keep;  // --keep-columns
  std::string by;
  std::vector<std::string> label_names;  // of the numbers in a label that is a list
  Reading reading;
  std::vector<std::string> missing_label;
  std::vector<std::string> choices;  // of `train`; prediction has its own in `PredictorOptions`
};

// The .npy files that go with one of token ids.
struct Arrays {
  std::string labels;
  std::string mask;
};

inline constexpr int64_t kLongestKmer = 16;

struct Tokenizing {
  std::string tokenizer;  // a folder
  std::optional<int64_t> max_length;
  std::string truncate;
  std::optional<int64_t> pad_id;
  bool uppercase = false;
  std::optional<int64_t> kmer;  // 0 is none; unset, it is the model's
  bool chat = false;            // the launch manifest must hold the rendered template, unless the model records it
};

struct Resources {
  std::string device = "auto";
  std::string precision = "auto";
  std::optional<int64_t> threads;
  std::string device_memory;  // a size, such as "15GiB"
  std::string layout = "auto";
  std::string dump_stablehlo;  // a folder
  std::string memory;          // a size
  std::string rank_timeout;    // a duration
};

struct Optimisation {
  std::optional<double> epochs;
  std::optional<int64_t> max_steps;
  int64_t batch_size = 16;
  std::optional<double> lr;
  double weight_decay = 0.01;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  std::optional<double> warmup;
  std::optional<int64_t> warmup_steps;
  std::string schedule = "linear";
  double clip = 1;
  int64_t seed = 0;
  bool no_shuffle = false;
  std::optional<double> head_lr;
  std::optional<double> layer_decay;
  std::string optimizer = "adamw";
  std::string head_start;
  std::optional<double> ema;
  std::optional<int64_t> split_seed;
};

struct Folding {
  std::optional<int64_t> folds;
  std::optional<int64_t> fold;
  std::string fold_column;
  std::string group;
};

// Which of the weights that a run passes through it keeps.
struct Choosing {
  std::string metric;
  std::optional<int64_t> eval_every;
  std::string keep;
  std::optional<int64_t> patience;
};

struct Checkpointing {
  std::optional<int64_t> save_every;
  std::string checkpoint_dir;
  bool no_checkpoint = false;
  bool resume = false;
  std::string resume_from;
  std::string max_time;      // a duration, such as "8h30m"
  double seconds_spent = 0;  // before the call, as on a download; they count toward `max_time`
};

// Masked-LM training, which takes no labels and makes no classifier.
struct Pretraining {
  bool enabled = false;  // `pretrain` sets it; for `plan` it is --pretrain
  double mask_rate = 0.15;
  std::optional<int64_t> train_tokenizer;
};

struct Distilling {
  std::string teacher;  // a folder
  std::optional<double> teacher_weight;
  std::optional<double> temperature;
};

struct TrainOptions {
  std::string model;       // a folder
  std::string model_name;  // its name on the Hub, if it came from there; shown and recorded in place of the folder
  std::string base_model;  // a folder, if `model` is an adapter
  std::string base_model_name;
  std::string pooling;
  bool random_init = false;
  std::optional<int64_t> freeze;
  std::optional<int64_t> lora;
  std::optional<double> lora_alpha;
  std::string head;
  std::optional<double> dropout;
  std::optional<double> head_dropout;

  std::vector<std::string> train;
  std::string valid;
  std::string test;
  Columns columns;
  std::vector<std::string> valid_text;
  std::vector<std::string> test_text;
  Arrays arrays;
  Arrays valid_arrays;
  Arrays test_arrays;
  std::optional<double> valid_fraction;
  std::optional<int64_t> rows;
  Tokenizing tokenizing;
  std::string weight;

  std::string task;
  std::string positive;
  std::string loss;
  std::string class_weight;
  std::optional<double> label_smoothing;
  std::string label_transform;
  Pretraining pretraining;
  Optimisation optimisation;
  Folding folding;
  Choosing choosing;
  Checkpointing checkpointing;
  Resources resources;
  std::string state = "f32";
  std::string spill_dir;

  std::string out;
  std::vector<std::string> exports;  // --export
  std::string export_dtype;
  std::string sample_submission;
  std::string submit;
  bool escape_formulas = false;
  bool overwrite = false;
  bool quiet = false;
  std::string revision;  // of `model_name`, which the `tightfit` command has downloaded; it is only recorded
  bool profile = false;
  bool no_standardize = false;
  // The options whose values are defaults that an earlier run worked out. `read_config` sets this, and it is only
  // recorded.
  std::vector<std::string> earlier_defaults;
  std::vector<std::string> add_tokens;
  std::string quantize;
  std::optional<double> lora_dropout;
  std::vector<std::string> lora_targets;
  std::optional<double> lora_b_ratio;
  std::vector<std::string> label_words;
  Distilling distilling;
  std::string augment;
  std::vector<std::string> swap_classes;
};

struct PredictorOptions {
  // --model: runs' folders, model/ folders or Transformers classifiers, whose predictions are averaged.
  std::vector<std::string> models;
  std::string model_name;
  std::string base_model;
  std::string task;
  Tokenizing tokenizing;
  Resources resources;
  std::string revision;
  bool embeds = false;  // --output embedding: a row's outputs are its pooled vector
  std::string pooling;  // of an embedding
  std::vector<std::string> choices;
  std::string quantize;
  std::vector<std::string> label_words;
  std::string text_template;  // the --template that those words answer; a job on a table sets it from its own columns
};

struct PredictOptions {
  PredictorOptions predictor;
  std::string data;
  Columns columns;
  Arrays arrays;
  std::string output = "probability";
  std::optional<double> threshold;
  bool per_fold = false;
  std::string sample_submission;
  std::string submit;
  bool escape_formulas = false;
  std::string out;
  bool quiet = false;
  bool overwrite = false;
  std::string positive;
  std::string group;  // of a ranking
};

struct EvaluateOptions {
  PredictorOptions predictor;
  std::string data;
  Columns columns;
  Arrays arrays;
  bool quiet = false;
  std::string group;  // of a ranking
};

struct BlendOptions {
  std::vector<std::string> runs;  // folders
  std::string metric;
  bool equal_weights = false;
  bool merge = false;
  std::string out;
  std::string sample_submission;
  std::string submit;
  bool escape_formulas = false;
  bool overwrite = false;
  bool quiet = false;
};

struct TokenizeOptions {
  std::string model;
  std::string base_model;
  std::string data;
  Columns columns;
  std::optional<int64_t> rows;
  Tokenizing tokenizing;
  std::optional<int64_t> threads;
  std::string out;
  std::string mask_out;
  bool quiet = false;
  std::string revision;
  bool overwrite = false;
};

struct DevicesOptions {
  std::string device;
  bool check = false;
  std::optional<int64_t> threads;
  bool quiet = false;
};

}  // namespace tightfit
