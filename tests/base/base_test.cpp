#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/dtype.h"
#include "base/json.h"
#include "base/random.h"
#include "base/sizes.h"
#include "helpers.h"

namespace tightfit {
namespace {

TEST(Random, ThreefryGivesThePublishedAnswers) {
  EXPECT_EQ(threefry({0, 0}, {0, 0}), (Key{0x6b200159, 0x99ba4efe}));
  EXPECT_EQ(threefry({0x13198a2e, 0x03707344}, {0x243f6a88, 0x85a308d3}), (Key{0xc4923a9c, 0x483df7a0}));
}

TEST(Random, DropoutMasksHaveTheirRateAndNoCorrelation) {
  constexpr uint32_t tokens = 512;
  constexpr uint32_t features = 1024;
  constexpr float rate = 0.1F;
  std::vector<double> centred;
  for (uint32_t token = 0; token < tokens; ++token) {
    const Key key = derive(stream_key(0, "dropout"), token);
    for (uint32_t i = 0; i < features; ++i) centred.push_back((mix(key, i) < drop_threshold(rate) ? 1.0 : 0.0) - rate);
  }
  const auto count = static_cast<double>(centred.size());
  const double variance = rate * (1 - rate);
  EXPECT_NEAR(std::reduce(centred.begin(), centred.end()) / count, 0, 4 * std::sqrt(variance / count));
  for (const int lag : {1, 2, 3, 8, 16, 64, 256, 1023, 1024, 1025}) {
    const double covariance = std::inner_product(centred.begin() + lag, centred.end(), centred.begin(), 0.0) / count;
    EXPECT_NEAR(covariance / variance, 0, 4 / std::sqrt(count)) << "lag " << lag;
  }
}

TEST(Random, NormalDrawsDoNotDependOnWhereAReadStarts) {
  std::vector<float> whole(20000);
  fill_normal({1, 2}, 0, 2, whole);
  std::vector<float> part(4);
  fill_normal({1, 2}, 7, 2, part);
  EXPECT_TRUE(std::equal(part.begin(), part.end(), whole.begin() + 7));
  EXPECT_NEAR(std::reduce(whole.begin(), whole.end(), 0.0) / 20000, 0, 0.06);
  EXPECT_NEAR(std::inner_product(whole.begin(), whole.end(), whole.begin(), 0.0) / 20000, 4, 0.16);
}

TEST(Random, ShuffleIsAPermutation) {
  std::vector<uint32_t> sorted(100);
  std::iota(sorted.begin(), sorted.end(), 0);
  auto shuffled = sorted;
  shuffle({3, 4}, shuffled);
  EXPECT_NE(shuffled, sorted);
  EXPECT_TRUE(std::ranges::is_permutation(shuffled, sorted));
}

TEST(DTypes, HalfFloatsConvertExactly) {
  EXPECT_EQ(f16_to_float(0xc100), -2.5F);
  EXPECT_EQ(f16_to_float(0x0001), 0x1p-24F);
  EXPECT_EQ(f16_to_float(0x7c00), std::numeric_limits<float>::infinity());
  EXPECT_EQ(bf16_to_float(float_to_bf16(1 + 0x1p-8F)), 1);
  EXPECT_EQ(bf16_to_float(float_to_bf16(1 + 0x3p-8F)), 1 + 0x1p-6F);
  EXPECT_TRUE(std::isnan(bf16_to_float(float_to_bf16(std::bit_cast<float>(0x7f800001U)))));
}

TEST(Json, KeepsOrderTypesAndText) {
  const std::string text = R"({"b": 0.0, "a": [1, true, null, "q\"\\\n\u0001é"], "c": {}})";
  EXPECT_EQ(Json::parse(text, "test").dump(), text);
  EXPECT_EQ(Json::parse(Json::parse(text, "test").dump(2), "test").dump(), text);
}

TEST(Json, ReadsTheHugeIntegersOfTokenizerConfigs) {
  EXPECT_EQ(JsonFields(Json::parse(R"({"n": 1000000000000000019884624838656})", "test"), "test").number("n", 0), 1e30);
}

TEST(Json, ErrorsNameTheFileAndTheKey) {
  EXPECT_TRUE(refused([] { Json::parse("{", "config.json"); }, "config.json: is not valid JSON"));
  const JsonFields fields(Json::parse(R"({"size": "big"})", "test"), "config.json");
  EXPECT_TRUE(refused([&] { fields.integer("size", 0); }, R"(config.json: "size" is "big")"));
}

TEST(Files, AnUnfinishedWriteLeavesTheOldFileAndNothingElse) {
  const ScratchFolder folder;
  const Path path = folder.write("file", "old");
  AtomicFile(path).write("new");
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Durations, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_duration("90"), 90);
  EXPECT_EQ(parse_duration("8.5 H"), 30600);
  EXPECT_EQ(parse_duration("8h30m"), 30600);
  EXPECT_EQ(parse_duration("8:30:00"), 30600);
  EXPECT_EQ(parse_duration("2 days"), 172800);
  for (const char* text : {"", "h", "-1s", "1:30", "8h30", "nan", "1e3", "5 weeks"})
    EXPECT_FALSE(parse_duration(text)) << text;
}

}  // namespace
}  // namespace tightfit
