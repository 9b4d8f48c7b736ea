#include "tightfit/launch_manifest.h"

#include <gtest/gtest.h>

#include "base/frames.h"

namespace tightfit {
namespace {

const LaunchManifest kDownloaded = {.downloads = {{"--tokenizer", "owner/a", "/latest"},
                                                  {"--model", "owner/a", "/revised"},
                                                  {"--base-model", "owner/base", "/base"}}};

TEST(LaunchManifest, EachFlagTakesItsOwnDownloadAndALoneAdapterItsBase) {
  TrainOptions options{.model = "owner/a", .tokenizing = {.tokenizer = "owner/a"}};
  apply_manifest(kDownloaded, options);
  EXPECT_EQ(options.model, "/revised");
  EXPECT_EQ(options.model_name, "owner/a");
  EXPECT_EQ(options.tokenizing.tokenizer, "/latest");
  EXPECT_EQ(options.base_model, "/base");
  EXPECT_EQ(options.base_model_name, "owner/base");
}

TEST(LaunchManifest, SeveralModelsShareNoNameAndNoBase) {
  PredictorOptions options{.models = {"run", "owner/a"}};
  apply_manifest(kDownloaded, options);
  EXPECT_EQ(options.models, (std::vector<std::string>{"run", "/revised"}));
  EXPECT_EQ(options.model_name + options.base_model, "");
}

TEST(LaunchManifest, HoldsOnlyWhileItsScopeLives) {
  const LaunchScope outer(LaunchManifest::parse(R"({"frames": {"<data>": {"file": "first"}}})"));
  {
    const LaunchScope inner(LaunchManifest::parse(R"({"frames": {"<data>": {"file": "second"}}})"));
    EXPECT_EQ(file_of("<data>"), "second");
  }
  EXPECT_EQ(file_of("<data>"), "first");
  EXPECT_EQ(file_of("<train>"), "<train>");
}

}  // namespace
}  // namespace tightfit
