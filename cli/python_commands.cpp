#include "python_commands.h"

#include <fmt/ranges.h>

#include <iostream>
#include <utility>
#include <vector>

#include "flags.h"
#include "tightfit/launch_manifest.h"
#include "tightfit/messages.h"
#include "tightfit/tightfit.h"
#include "tightfit/trainer_arguments.h"

namespace tightfit::cli {
namespace {

using Words = std::span<const std::string>;

template <class Options>
std::string table_of(Options options) {
  return to_json(option_table(options));
}

std::vector<std::string> next_request() {
  std::vector<std::string> words;
  for (std::string word; std::getline(std::cin, word, '\0');) {
    if (word.empty()) return words;
    words.push_back(word);
  }
  return {};
}

Answer answer_request(TablePredictor& predictor, Words words) {
  LaunchManifest own = LaunchManifest::parse(words[0]);
  LaunchManifest manifest = launch_manifest();
  manifest.frames = std::move(own.frames);
  manifest.tables = std::move(own.tables);
  const LaunchScope scope(std::move(manifest));
  const std::string& command = words[1];
  if (command == "evaluate") {
    EvaluateOptions options;
    parse_flags(command, option_table(options), words.subspan(2));
    return {to_json(predictor.evaluate(options))};
  }
  PredictOptions options;
  follow_given_output(options, parse_flags(command, option_table(options), words.subspan(2)));
  return {to_json(predictor.predict(options))};
}

}  // namespace

Answer describe_options() {
  TrainOptions planned;
  return {fmt::format(R"({{"train": {}, "pretrain": {}, "plan": {}, "load": {}, "predict": {}, "evaluate": {}, )"
                      R"("blend": {}, "tokenize": {}, "devices": {}}})",
                      table_of(TrainOptions{}), table_of(TrainOptions{.pretraining = {.enabled = true}}),
                      to_json(plan_option_table(planned)), table_of(PredictorOptions{}), table_of(PredictOptions{}),
                      table_of(EvaluateOptions{}), table_of(BlendOptions{}), table_of(TokenizeOptions{}),
                      table_of(DevicesOptions{}))};
}

Answer describe_trainer_arguments() {
  std::vector<std::string> entries;
  for (const auto& [name, option, remark] : trainer_arguments())
    entries.push_back(fmt::format("{:?}: [{:?}, {:?}]", name, option, remark));
  return {fmt::format("{{{}}}", fmt::join(entries, ", "))};
}

Answer answer_requests(Words flags, Needs* needs) {
  PredictorOptions options;
  parse_flags("predict", option_table(options), flags);
  if (needs != nullptr) {
    needs->add(options);
    return {};
  }
  apply_manifest(launch_manifest(), options);
  TablePredictor predictor(options);
  show_answer(0, R"({"task": ")" + predictor.task() + "\"}", "");
  for (std::vector<std::string> words = next_request(); words.size() > 1; words = next_request())
    answer_for([&] { return answer_request(predictor, words); });
  return {};
}

}  // namespace tightfit::cli
