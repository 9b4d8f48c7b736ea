#include "commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <type_traits>
#include <utility>

#include "flags.h"
#include "given_texts.h"
#include "help.h"
#include "next_command.h"
#include "python_commands.h"
#include "tightfit/config.h"
#include "tightfit/launch_manifest.h"
#include "tightfit/messages.h"
#include "tightfit/needs.h"
#include "tightfit/ranks.h"
#include "tightfit/tightfit.h"

namespace tightfit::cli {
namespace {

using Words = std::span<const std::string>;

constexpr CommandHelp kTrain = {"train", "fine-tune a model on a labelled table", R"(
  # Learn a label. A tenth of the rows is held out to score the model.
  tightfit train --model sentence-transformers/all-MiniLM-L6-v2 \
      --train reviews.csv --text review --label sentiment --out runs/reviews

  # Cross-validate, and predict a second table with the average of the folds.
  tightfit train --model FacebookAI/xlm-roberta-base --train train.csv \
      --text comment_text --label toxic --folds 5 --test test.csv --out runs/cv

  # Train LoRA adapters on a decoder, in little memory.
  tightfit train --model HuggingFaceTB/SmolLM2-135M-Instruct --train train.csv \
      --text comment_text --label toxic --lora 16 --memory 1GiB --out runs/lora
)"};

constexpr CommandHelp kPretrain = {"pretrain", "train a masked language model on unlabelled text", R"(
  # Adapt a model to a field's texts, then fine-tune it.
  tightfit pretrain --model FacebookAI/roberta-base --train abstracts.txt \
      --out runs/adapted
  tightfit train --model runs/adapted --train train.csv --text text --label y \
      --out runs/tuned

  # Train a DNA model from scratch, given a folder with only a config.json.
  tightfit pretrain --model small-dna --random-init --train-tokenizer 5000 \
      --train promoters.fa.gz --uppercase --lr 5e-4 --batch-size 64 --out runs/dna
)"};

constexpr CommandHelp kPlan = {"plan", "say what a training run would need, without training", R"(
  # Will it fit on Kaggle's TPU? This needs libtpu, and no TPU.
  tightfit plan --model FacebookAI/xlm-roberta-large --train train.csv \
      --text comment_text --label toxic --batch-size 128 --device tpu:v5e-8
)"};

constexpr CommandHelp kPredict = {"predict", "predict for some texts, or for each row of a table", R"(
  # Print the answer for each text.
  tightfit predict --model runs/toxic "a kind word" "an unkind one"

  # Predict a table. The model remembers which column holds the text.
  tightfit predict --model runs/toxic --data new.csv --out predictions.csv

  # Write classes, for a table whose text column has another name.
  tightfit predict --model runs/toxic --data test.csv --text content \
      --output class --threshold 0.8 --out classes.csv

  # Write a competition's submission from the average of two runs.
  tightfit predict --model runs/base runs/large --data test.csv \
      --sample-submission sample_submission.csv --out submission.csv
)",
                                  "--model NAME TEXT..."};

constexpr CommandHelp kEvaluate = {"evaluate", "compute metrics on a labelled table", R"(
  tightfit evaluate --model runs/toxic --data validation.csv

  # Score each language by itself, and print JSON.
  tightfit evaluate --model runs/toxic --data validation.csv --by lang --json
)"};

constexpr CommandHelp kBlend = {"blend", "combine runs into a better prediction, or merge them into one model", R"(
  # Weigh two runs by their out-of-fold predictions, and write the submission.
  tightfit blend runs/base runs/large --out runs/blend

  # Average five folds into one model, which predicts five times as fast.
  tightfit blend runs/base --merge --out runs/merged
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

constexpr std::array kCommands = {kTrain, kPretrain, kPlan, kPredict, kEvaluate, kBlend, kTokenize, kDevices};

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

// This is a command line on its way to a job.
struct Call {
  Words flags;
  Needs* needs;  // if this is not null, the job is not run, and what it needs is noted here
};

TrainOptions with_config(const std::string& file, const TrainOptions& flags, Words given, Needs* needs) {
  if (needs == nullptr) return read_config(file, flags, given);
  needs->keep_if_piped(file);
  const LaunchScope scope({.piped_files = needs->piped_files});
  return read_config(file, flags, given);
}

Answer answer_for_texts(PredictOptions options, const std::vector<std::string>& texts, Words given, bool json,
                        Needs* needs) {
  refuse_flags_for_tables(given);
  if (needs != nullptr) {
    needs->add(options.predictor);
    return {};
  }
  apply_manifest(launch_manifest(), options.predictor);
  const TextsResult result = answer_texts(options, texts);
  return {!is_first_rank() ? "" : json ? to_json(result) + '\n' : to_text(result)};
}

template <class Options, class Result>
std::string output_of(const CommandHelp& command, Words flags, const Options& options, const Result& result,
                      bool json) {
  if constexpr (std::is_same_v<Result, TrainResult>) {
    if (!json) return to_text(result, next_command(command.name, flags, options, result));
    // The JSON is for a program, and whoever watches the progress still sees the score.
    if (!options.quiet) static_cast<void>(std::fputs(headline_of(result).c_str(), stderr));
  }
  return json ? to_json(result) + '\n' : to_text(result);
}

template <class Options, class Result>
Answer run(const CommandHelp& command, Result (*job)(const Options&), Options defaults, Call call,
           OptionTable (*table_of)(Options&) = option_table) {
  constexpr bool kTrains = std::is_same_v<Options, TrainOptions>;
  Options options = std::move(defaults);
  bool json = false;
  OptionTable table = table_of(options);
  std::string config;
  if constexpr (kTrains) {
    table.back().options.push_back(
        {"config", &config, "FILE", "take options from a JSON file, such as a run's config.json; flags override them"});
  }
  table.back().options.push_back({"json", &json, "", "print the result as one JSON object"});
  constexpr bool kPredicts = std::is_same_v<Options, PredictOptions>;
  const auto [flags, texts] =
      kPredicts ? split_off_texts(table, call.flags) : FlagsAndTexts{.flags = {call.flags.begin(), call.flags.end()}};
  if (std::ranges::count(flags, "--help-all") > 0) return {whole_command_help(command, table)};
  if (std::ranges::any_of(flags, asks_for_help)) return {command_help(command, table)};
  const std::vector<std::string> given = parse_flags(command.name, table, flags);
  if constexpr (kTrains) {
    if (!config.empty()) options = with_config(config, options, given, call.needs);
  } else if constexpr (kPredicts) {
    if (!texts.empty()) return answer_for_texts(options, texts, given, json, call.needs);
    if (call.needs == nullptr && options.data.empty() && !options.predictor.models.empty()) {
      throw InputError(
          "--data is missing, and no text is given.\nPass --data FILE --out FILE for a table, or put texts after the "
          "model, as in --model DIR \"some text\". --text names a column.");
    }
    follow_given_output(options, given);
  }
  if (call.needs != nullptr) {
    if constexpr (kTrains) {
      call.needs->add(options, given);
    } else {
      call.needs->add(options);
    }
    return {};
  }
  if constexpr (requires { options.predictor; }) {
    apply_manifest(launch_manifest(), options.predictor);
  } else if constexpr (requires { options.model; }) {
    apply_manifest(launch_manifest(), options);
  }
  const Result result = job(options);
  Answer answer = verdict_on(result);
  if (is_first_rank()) answer.output = output_of(command, flags, options, result, json);
  return answer;
}

Answer dispatch(Words words, Needs* needs) {
  if (words.empty()) throw InputError("the command is missing.\nSee tightfit --help.");
  const std::string& name = words.front();
  if (asks_for_help(name) || name == "--help-all" || name == "help") return {general_help(kCommands)};
  if (name == "--version") return {fmt::format("tightfit {}\n", version())};

  const Call call = {words.subspan(1), needs};
  // It decides which flags there are, so it is looked for before they are parsed.
  const bool pretrains =
      name == kPretrain.name || (name == kPlan.name && std::ranges::count(call.flags, "--pretrain") > 0);
  const TrainOptions training{.pretraining = {.enabled = pretrains}};
  if (name == kTrain.name) return run(kTrain, train, training, call);
  if (name == kPretrain.name) return run(kPretrain, pretrain, training, call);
  if (name == kPlan.name) return run(kPlan, plan, training, call, plan_option_table);
  if (name == kPredict.name) return run(kPredict, predict, {}, call);
  if (name == kEvaluate.name) return run(kEvaluate, evaluate, {}, call);
  if (!is_first_rank()) return {};
  if (name == kBlend.name) return run(kBlend, blend, {}, call);
  if (name == kTokenize.name) return run(kTokenize, tokenize, {}, call);
  if (name == kDevices.name) return run(kDevices, devices, {}, call);
  if (name == "--options") return describe_options();
  if (name == "--trainer-arguments") return describe_trainer_arguments();
  if (name == "--requests") return answer_requests(call.flags, needs);
  if (name == "serve") {
    throw InputError(
        "tightfit has no server.\nUse tightfit predict --model DIR \"some text\", or load the run's model folder with "
        "Transformers' pipeline.");
  }

  std::vector<std::string> known = {"--help", "--version"};
  for (const CommandHelp& command : kCommands) known.emplace_back(command.name);
  throw InputError(fmt::format("\"{}\" is not a command.\n{}", name, suggestion(name, known, "See tightfit --help.")));
}

// A faulty command line needs nothing. The start that follows refuses it, and under MPI does so for all the ranks.
Answer describe_needs(Words words) {
  Needs needs{.command = words.empty() ? "" : words.front()};
  try {
    dispatch(words, &needs);
  } catch (const InputError&) {
    return {to_json(Needs{.piped_files = needs.piped_files})};
  }
  return {to_json(needs)};
}

}  // namespace

Answer run_command_line(Words words, std::optional<LaunchScope>& launch) {
  // Each rank's Python command asks these two questions by itself, so they are answered before MPI is joined.
  if (!words.empty() && words[0] == "--needs") return describe_needs(words.subspan(1));
  if (words.size() == 3 && words[0] == "--supports") return {describe_support(words[1], words[2])};

  constexpr std::string_view kManifestFlag = "--manifest=";
  if (!words.empty() && words.back().starts_with(kManifestFlag)) {
    launch.emplace(LaunchManifest::load(words.back().substr(kManifestFlag.size())));
    words = words.first(words.size() - 1);
  }
  const std::optional<LaunchManifest::Failure>& failure = launch_manifest().failure;
  join_ranks(words.empty() || failure ? "" : words.front());
  if (failure) return {.error = failure->message, .status = failure->status};
  return dispatch(words, nullptr);
}

}  // namespace tightfit::cli
