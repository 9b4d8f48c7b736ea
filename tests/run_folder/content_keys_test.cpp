#include "run_folder/content_keys.h"

#include <gtest/gtest.h>

#include "helpers.h"

namespace tightfit {
namespace {

TEST(ContentKeys, EachPhraseOfFormat1BecomesItsKey) {
  const std::vector<std::pair<std::string, std::string>> keys = {
      {"the weights or config of --model", "model"},
      {"the weights or config of fold 12 of --model", "model.12"},
      {"--train", "train.rows"},
      {"the texts of --valid, or their tokenizer,", "valid.texts"},
      {"the labels or weights of --test", "test.labels"},
      {"the ids of --train", "train.ids"},
      {"the held-out rows", "folds"}};
  for (const auto& [phrase, key] : keys) {
    const JsonFields header(Json::Object{{"contents", Json::Object{{phrase, "digest"}}}}, "run.state");
    EXPECT_EQ(Json(contents_in(header))[key].dump(), R"("digest")") << phrase;
  }
}

TEST(ContentKeys, ALaterFormatIsRefused) {
  const JsonFields header(Json::Object{{"format", kRecordFormat + 1}}, "run.state");
  EXPECT_TRUE(refused([&] { contents_in(header); }, "later version"));
}

}  // namespace
}  // namespace tightfit
