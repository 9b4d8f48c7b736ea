#include "data/rows/text_sample.h"

#include <array>

#include "base/wording.h"
#include "helpers.h"

namespace tightfit {
namespace {

TextSample sample_of(const std::string& table, size_t most_bytes, uint64_t seed = 0,
                     const std::vector<std::string>& columns = {"a"}) {
  const ScratchFolder folder;
  const auto source = open_rows({.path = folder.write("texts.csv", table), .text = columns});
  return sample_texts(*source, most_bytes, stream_key(seed, "test"), [](int64_t) {});
}

TEST(TextSample, IsBoundedSeededAndSpreadOverTheWholeFile) {
  std::string table = "a\n";
  for (int row = 0; row < 10'000; ++row) table += fmt::format("{:036}\n", row);
  const TextSample sample = sample_of(table, 100'000);
  ASSERT_EQ(sample.pieces.size(), 1000);
  EXPECT_EQ(sample.all_bytes, 360'000);
  EXPECT_EQ(sample.pieces, sample_of(table, 100'000).pieces);
  EXPECT_NE(sample.pieces, sample_of(table, 100'000, 1).pieces);

  std::array<int, 4> quarters{};
  for (size_t i = 0; i < 400; ++i) ++quarters.at(std::stoul(sample.pieces[i]) / 2500);
  for (const int count : quarters) EXPECT_NEAR(count, 100, 30);
}

TEST(TextSample, CutsLongTextsBeforeASpaceOrElseBetweenCharacters) {
  std::string prose;
  std::string unbroken;
  for (int i = 0; i < 1000; ++i) {
    prose += " word";
    unbroken += "語";
  }
  const TextSample sample = sample_of(fmt::format("a,b\n\"{}\",{}\n", prose, unbroken), 100'000, 0, {"a", "b"});
  size_t bytes = 0;
  for (const std::string& piece : sample.pieces) {
    EXPECT_LE(piece.size(), kSampledPieceBytes);
    EXPECT_EQ(valid_utf8_prefix(piece), piece.size());
    EXPECT_TRUE(piece.starts_with("語") || (piece.starts_with(" word") && piece.ends_with(" word")));
    bytes += piece.size();
  }
  EXPECT_EQ(bytes, prose.size() + unbroken.size());
}

}  // namespace
}  // namespace tightfit
