#include "commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "flags.h"
#include "help.h"
#include "metric_text.h"
#include "python_commands.h"
#include "tightfit/config.h"
#include "tightfit/messages.h"
#include "tightfit/ranks.h"
#include "tightfit/tightfit.h"

namespace tightfit::cli {
namespace {

using Words = std::span<const std::string>;

constexpr CommandHelp kTrain = {"train", "fine-tune a model on a labelled table", R"(
  # Learn a label, holding out a tenth of the rows to score.
  tightfit train --model sentence-transformers/all-MiniLM-L6-v2 --train reviews.csv \
      --text review --label sentiment --out runs/reviews

  # Score on one table, and predict another that names its text differently.
  tightfit train --model FacebookAI/xlm-roberta-base --train train.csv --valid validation.csv \
      --test test.csv --text comment_text --test-text content --label toxic \
      --max-length 192 --epochs 1 --out runs/toxic

  # LoRA on a decoder, in little memory.
  tightfit train --model HuggingFaceTB/SmolLM2-135M-Instruct --train reviews.csv \
      --text review --label sentiment --lora 16 --memory 1GiB --out runs/lora

  # Regress on pairs of texts, from a table with no header.
  tightfit train --model FacebookAI/roberta-base --train pairs.csv --no-header \
      --text 1 2 --label 3 --task regression --out runs/pairs

  # An earlier run again, with another seed.
  tightfit train --config runs/toxic/config.json --seed 1 --out runs/toxic-1
)"};

constexpr CommandHelp kPretrain = {"pretrain", "train a masked language model on unlabelled text", R"(
  # Adapt a model to a field's texts, then fine-tune it.
  tightfit pretrain --model FacebookAI/roberta-base --train abstracts.txt --out runs/adapted
  tightfit train --model runs/adapted --train train.csv --text text --label y --out runs/tuned

  # A DNA model from nothing but a folder with a config.json.
  tightfit pretrain --model small-dna --random-init --train-tokenizer 5000 \
      --train promoters.fa.gz --uppercase --lr 5e-4 --batch-size 64 --out runs/dna
)"};

constexpr CommandHelp kPlan = {"plan", "say what a training run would need, without training", R"(
  # Will it fit on Kaggle's TPU? This needs libtpu, and no TPU.
  tightfit plan --model FacebookAI/xlm-roberta-large --train train.csv --text comment_text \
      --label toxic --max-length 192 --batch-size 128 --device tpu:v5e-8
)"};

constexpr CommandHelp kPredict = {"predict", "write one prediction for each row of a table", R"(
  # A run remembers its columns and length.
  tightfit predict --model runs/toxic --data new.csv --out predictions.csv

  # Classes, from a table that names its text differently.
  tightfit predict --model runs/toxic --data test.csv --text content \
      --output class --threshold 0.8 --out classes.csv

  # A competition's submission, from the mean of two runs and their folds.
  tightfit predict --model runs/base runs/large --data test.csv \
      --sample-submission sample_submission.csv --out submission.csv
)"};

constexpr CommandHelp kEvaluate = {"evaluate", "compute metrics on a labelled table", R"(
  tightfit evaluate --model runs/toxic --data validation.csv --json
)"};

constexpr CommandHelp kTokenize = {"tokenize", "write the token ids of a table's texts", R"(
  tightfit tokenize --model FacebookAI/xlm-roberta-base --data train.csv \
      --text comment_text --max-length 192 --out ids.npy
)"};

constexpr CommandHelp kDevices = {"devices", "list the devices that were found, and what to install", R"(
  tightfit devices

  # Test a new TPU. The report is made to be pasted into a bug report.
  tightfit devices --check --device tpu
)"};

constexpr std::array kCommands = {kTrain, kPretrain, kPlan, kPredict, kEvaluate, kTokenize, kDevices};

std::string from_launcher(const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): no thread has started
  return value == nullptr ? "" : value;
}

// The launcher turns a Hub name into a folder, and passes the name on here.
std::string hub_name(const char* variable = "TIGHTFIT_MODEL_NAME") { return from_launcher(variable); }

double seconds_in_launcher() {
  const std::string text = from_launcher("TIGHTFIT_SECONDS_SPENT");
  double seconds = 0;
  std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), seconds);
  return seconds > 0 ? seconds : 0;
}

template <class Result>
Answer verdict_on(const Result& /*result*/) {
  return {};
}
Answer verdict_on(const PlanResult& result) { return {.error = result.refusal, .status = result.fits ? 0 : 3}; }
Answer verdict_on(const DevicesResult& result) {
  if (result.passed) return {};
  return {.error = "a device failed its check.\nIf the report gives no remedy, please paste it into a bug report.",
          .status = 1};
}

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h"; }

template <class Options, class Result>
Answer run(const CommandHelp& command, Result (*job)(const Options&), Options defaults, Words words,
           OptionTable (*table_of)(Options&) = option_table) {
  Options options = std::move(defaults);
  bool json = false;
  OptionTable table = table_of(options);
  std::string config;
  if constexpr (std::is_same_v<Options, TrainOptions>) {
    table.back().options.push_back(
        {"config", &config, "FILE", "take options from a JSON file, such as a run's config.json; flags win"});
  }
  table.back().options.push_back({"json", &json, "", "print the result as one JSON object"});
  if (std::ranges::any_of(words, asks_for_help)) return {command_help(command, table)};
  const std::vector<std::string> given = parse_flags(command.name, table, words);
  if constexpr (std::is_same_v<Options, TrainOptions>) {
    if (!config.empty()) options = read_config(config, options, given);
  } else if constexpr (std::is_same_v<Options, PredictOptions>) {
    follow_given_output(options, given);
  }
  const Result result = job(options);
  Answer answer = verdict_on(result);
  if (is_first_rank()) answer.output = json ? to_json(result) + '\n' : to_text(result);
  return answer;
}

}  // namespace

Answer run_command_line(Words words) {
  // Under a launcher, the Python command leaves its own errors to us, so that one rank tells them.
  if (words.size() == 3 && words[0] == "failed") {
    join_ranks({});
    return {.error = words[2], .status = std::stoi(words[1])};
  }
  join_ranks(words.empty() ? "" : words.front());
  if (words.empty()) throw InputError("the command is missing.\nSee tightfit --help.");
  const std::string& name = words.front();
  if (asks_for_help(name) || name == "help") return {general_help(kCommands)};
  if (name == "--version") return {fmt::format("tightfit {}\n", version())};

  const Words flags = words.subspan(1);
  // It decides which flags there are, so it is looked for before they are parsed.
  const bool pretrains = name == kPretrain.name || (name == kPlan.name && std::ranges::count(flags, "--pretrain") > 0);
  const TrainOptions training{.model_name = hub_name(),
                              .base_model_name = hub_name("TIGHTFIT_BASE_MODEL_NAME"),
                              .pretraining = {.enabled = pretrains},
                              .checkpointing = {.seconds_spent = seconds_in_launcher()}};
  if (name == kTrain.name) return run(kTrain, train, training, flags);
  if (name == kPretrain.name) return run(kPretrain, pretrain, training, flags);
  if (name == kPlan.name) return run(kPlan, plan, training, flags, plan_option_table);
  if (name == kPredict.name) return run(kPredict, predict, {.predictor = {.model_name = hub_name()}}, flags);
  if (name == kEvaluate.name) return run(kEvaluate, evaluate, {.predictor = {.model_name = hub_name()}}, flags);
  if (!is_first_rank()) return {};
  if (name == kTokenize.name) return run(kTokenize, tokenize, {}, flags);
  if (name == kDevices.name) return run(kDevices, devices, {}, flags);
  if (name == "options") return describe_options();
  if (name == "serve") return serve({.model_name = hub_name()}, flags);

  std::vector<std::string> known = {"--help", "--version"};
  for (const CommandHelp& command : kCommands) known.emplace_back(command.name);
  throw InputError(fmt::format("\"{}\" is not a command.\n{}", name, suggestion(name, known, "See tightfit --help.")));
}

}  // namespace tightfit::cli
