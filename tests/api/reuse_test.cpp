// What a run leaves, taken back in through the public headers.
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "tightfit/config.h"
#include "tightfit/launch_manifest.h"
#include "tightfit/option_table.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

TEST(CommandLine, QuotesForAShellAndLeavesOutTheDefaults) {
  TrainOptions options = {.model = "owner/model",
                          .train = {"my table.csv"},
                          .columns = {.label = {"a", "it's"}, .text_template = "{x} $HOME"},
                          .tokenizing = {.pad_id = -1},
                          .optimisation = {.lr = 1e-5, .betas = {0.9, 0.98}, .no_shuffle = true},
                          .out = "run"};
  EXPECT_EQ(command_line(options),
            "tightfit train --model owner/model --train 'my table.csv' --template '{x} $HOME' --label a 'it'\\''s' "
            "--pad-id -1 --lr 1e-05 --betas 0.9 0.98 --no-shuffle --out run");
}

class TwoFolds : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(path("bert"));
    std::ofstream(path("bert/config.json")) << R"({"model_type": "bert", "vocab_size": 16, "hidden_size": 16,
        "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16, "max_position_embeddings": 16,
        "initializer_range": 0.3})";
    std::ofstream(path("bert/tokenizer.json")) << R"({"pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100, "vocab": {"[PAD]": 0, "[UNK]": 1, "good": 2, "bad": 3, "day": 4}}})";
    std::ofstream(path("train.csv")) << "x,y\ngood,1\nbad,0\ngood day,1\nbad day,0\ngood good,1\nbad bad,0\n";
    train({.model = path("bert"),
           .random_init = true,
           .train = {path("train.csv")},
           .columns = {.text = {"x"}, .label = {"y"}},
           .optimisation = {.lr = 0.02},
           .folding = {.folds = 2},
           .resources = resources_,
           .out = path("run"),
           .quiet = true});
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ / name; }
  Predictor predictor(const std::string& name, const Tokenizing& tokenizing = {}) const {
    return Predictor({.models = {path(name)}, .tokenizing = tokenizing, .resources = resources_});
  }

 private:
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / ("tightfit-api-" + std::to_string(getpid()));
  Resources resources_ = {.device = "cpu", .precision = "f32", .threads = 1};
};

TEST_F(TwoFolds, APredictorGivesTheirMeanInEveryCall) {
  const std::vector<std::string_view> texts = {"good", "bad day", "day"};
  const std::vector<float> first = predictor("run/fold-0").predict(texts).scores;
  const std::vector<float> second = predictor("run/fold-1").predict(texts).scores;
  ASSERT_NE(first, second);
  Predictor both = predictor("run");
  EXPECT_TRUE(both.predict({}).scores.empty());
  const std::vector<float> mean = both.predict(texts).scores;
  ASSERT_EQ(mean.size(), texts.size());
  for (size_t i = 0; i < mean.size(); ++i) EXPECT_NEAR(mean[i], (first[i] + second[i]) / 2, 1e-6);
  EXPECT_EQ(both.predict(texts).scores, mean);
}

TEST_F(TwoFolds, APredictorPutsEachTextInTheModelsPrompt) {
  const auto logits_under = [&](const std::string& name, const std::string& text_template, const std::string& frame) {
    TrainOptions options = read_config(path("run/config.json"));
    options.columns = {.label = {"y"}, .text_template = text_template};
    options.tokenizing.chat = options.quiet = true;
    options.out = path(name);
    {
      const LaunchScope scope({.chat_frames = {{path("bert"), frame}}});
      train(options);
    }
    return predictor(name).predict(std::vector<std::string_view>{"bad", "good day"}).logits;
  };
  // The prompt is the same, and only its parts come from different places.
  EXPECT_EQ(logits_under("both", "{x} good", R"({"before": "day ", "after": " bad"})"),
            logits_under("template", "day {x} good bad", "{}"));
}

TEST_F(TwoFolds, APredictorUndoesTheLabelTransformAfterTheMean) {
  TrainOptions options = read_config(path("run/config.json"));
  options.task = "regression";
  options.positive = options.loss = options.choosing.metric = "";
  options.label_transform = "log1p";
  options.out = path("amounts");
  options.quiet = true;
  train(options);
  const std::vector<std::string_view> texts = {"good"};
  const Predictions first = predictor("amounts/fold-0").predict(texts);
  const Predictions second = predictor("amounts/fold-1").predict(texts);
  EXPECT_FLOAT_EQ(first.scores[0], std::expm1(first.logits[0]));
  EXPECT_NEAR(predictor("amounts").predict(texts).scores[0], std::expm1((first.logits[0] + second.logits[0]) / 2),
              1e-6);
}

TEST_F(TwoFolds, APredictorMayUppercaseItsTexts) {
  // The model's own tokenizer would undo it.
  std::filesystem::copy(path("bert"), path("cased"));
  std::ofstream(path("cased/tokenizer_config.json")) << R"({"do_lower_case": false})";
  const auto logits = [&](std::string_view text, bool uppercase) {
    return predictor("run/fold-0", {.tokenizer = path("cased"), .uppercase = uppercase})
        .predict(std::array{text})
        .logits;
  };
  EXPECT_EQ(logits("good day", true), logits("GOOD DAY", false));
  EXPECT_NE(logits("good day", true), logits("good day", false));
}

TEST_F(TwoFolds, TheirConfigIsReadBackUnderTheGivenFields) {
  EXPECT_EQ(read_config(path("run/config.json")).folding.folds, 2);
  const std::vector<std::string> given = {"valid-fraction"};
  const TrainOptions options = read_config(path("run/config.json"), {.valid_fraction = 0.25}, given);
  EXPECT_EQ(options.valid_fraction, 0.25);
  EXPECT_EQ(options.folding.folds, std::nullopt);
  EXPECT_EQ(options.optimisation.lr, 0.02);
}

}  // namespace
}  // namespace tightfit
