#include "console/formats.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/sizes.h"
#include "base/wording.h"

namespace tightfit {
namespace {

TEST(Formats, ProgressGivesTheRateAndTheTimeLeft) {
  EXPECT_EQ(format_progress({"training", "step", 250, 1000, 125'000, 100, 0.25}, size_t{3} << 29U),
            "training  step 250/1,000  loss 0.2500  1,250 tokens/s  1.50 GiB  5m00s left");
}

TEST(Formats, ProgressLeavesOutWhatIsUnknown) {
  EXPECT_EQ(format_progress({.activity = "reading", .done = 7}, size_t{12} << 20U), "reading  row 7  12 MiB");
}

TEST(Formats, AShareOfAFileGivesTheTimeLeft) {
  EXPECT_EQ(format_progress({.activity = "reading", .done = 7, .seconds = 10, .share = 0.25}, size_t{12} << 20U),
            "reading  row 7  25%  12 MiB  30s left");
}

TEST(Formats, DurationsCarryWhenRounded) {
  EXPECT_EQ(format_duration(59.6), "1m00s");
  EXPECT_EQ(format_duration(7500), "2h05m");
}

TEST(Wording, QuotedTextIsHarmlessAndCutBetweenCharacters) {
  EXPECT_EQ(in_quotes("a\n\x1b\xc2\x9b\xff\u00e9"), "\"a\\n\\x1b\\xc2\\x9b\\xff\u00e9\"");
  EXPECT_EQ(in_quotes(std::string(59, 'x') + "\u00e9"), '"' + std::string(59, 'x') + "...\"");
}

TEST(Wording, OnlyANearWordIsSuggested) {
  const std::vector<std::string> known = {"id", "comment_text", "severe_toxic", "toxic"};
  EXPECT_EQ(closest_word("toixc", known), "toxic");
  EXPECT_EQ(closest_word("TOXIC", known), "toxic");
  EXPECT_EQ(closest_word("comment", known), "comment_text");
  EXPECT_EQ(closest_word("label", known), "");
}

}  // namespace
}  // namespace tightfit
