#include <algorithm>
#include <random>

#include "base/system.h"
#include "data/rows/record_rows.h"
#include "reading_fixture.h"

namespace tightfit {
namespace {

using Names = std::vector<std::string>;

class Windows : public ReadingTest {
 protected:
  TableRequest in_windows(const std::string& name, std::string_view content) const {
    return {.path = folder.write(name, content), .in_windows = true};
  }

  static Names ids_of(const Dataset& data) {
    Names ids(data.ids.size());
    for (size_t row = 0; row < ids.size(); ++row) ids[row] = data.ids[row];
    return ids;
  }

  static Names pieces_of(const TableRequest& request) {
    const auto source = open_rows(request);
    Names pieces;
    for (RowChunk chunk; source->next(chunk, 1);) pieces.emplace_back(chunk.first[0]);
    return pieces;
  }
};

std::string repeated(std::string_view part, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += part;
  return text;
}

TEST_F(Windows, AreAboutEqualAndEachHasItsSpecialTokens) {
  const TableRequest request = in_windows("a.fa", ">none\n>long one\nACGTA\nCGTT\n>empty\n\n>short\nGG\n>last\n");
  for (const bool cached : {false, true}) {
    const Dataset data = read(request, 6);
    EXPECT_EQ(!data.cached_in.empty(), cached);
    EXPECT_EQ(rows_of(data), (TokenRows{{0, 2, 3, 4, 1}, {0, 5, 2, 3, 1}, {0, 4, 5, 5, 1}, {0, 4, 4, 1}}));
    EXPECT_EQ(ids_of(data), (Names{"long", "long", "long", "short"}));
    EXPECT_EQ(data.records, 5);
    EXPECT_EQ(data.tokens.truncated_rows(), 0);
  }
}

TEST_F(Windows, AreCachedApartFromTruncatedRows) {
  TableRequest request = in_windows("a.txt", "ACGTACGT\n");
  EXPECT_EQ(read(request, 6).tokens.rows(), 2);
  request.in_windows = false;
  EXPECT_EQ(read(request, 6).tokens.rows(), 1);
}

TEST_F(Windows, ALimitOnTheRowsCountsRecords) {
  for (TableRequest request :
       {in_windows("a.txt", "ACGTACGT\n\nAC\nGG\n"), in_windows("a.csv", "x\nACGTACGT\n\"\"\nAC\nGG\n")}) {
    if (request.path.extension() == ".csv") request.text = {"x"};
    request.most_rows = 3;
    const Dataset data = read(request, 6);
    EXPECT_EQ(ids_of(data), (Names{"0", "0", "2"}));
    EXPECT_EQ(data.records, 3);
  }
}

TEST_F(Windows, LoseNothingOfARecordOfManyPieces) {
  std::mt19937 draw(0);  // NOLINT(bugprone-random-generator-seed): the same cases each time
  std::string sequence(5 * RecordRows::kPieceBytes + 3, 'A');
  for (char& letter : sequence) letter = kLetters[draw() % 4];
  std::string wrapped;
  for (size_t start = 0; start < sequence.size(); start += 61) wrapped += sequence.substr(start, 61) + "\r\n";

  const Dataset data = read(in_windows("a.fa", ">first\n" + wrapped + ">second\nAC\n"), 258);
  std::string found;
  data.tokens.scan([&](size_t row, std::span<const int32_t> ids) {
    if (data.ids[row] != "first") return;
    EXPECT_TRUE(ids.size() >= 250 && ids.size() <= 258 && ids.front() == 0 && ids.back() == 1) << row;
    for (const int32_t id : ids.subspan(1, ids.size() - 2)) found += kLetters.at(id - 2);
  });
  EXPECT_TRUE(found == sequence);
  EXPECT_EQ(data.ids[data.tokens.rows() - 1], "second");
  EXPECT_EQ(data.records, 2);
}

TEST_F(Windows, APieceEndsBeforeASpaceOrElseBetweenCharacters) {
  const std::string words = repeated("GATTACA TAG ", 30'000);
  const Names spaced = pieces_of(in_windows("words.txt", words));
  ASSERT_GT(spaced.size(), 3);
  EXPECT_TRUE(std::ranges::all_of(std::span(spaced).subspan(1), [](const std::string& one) { return one[0] == ' '; }));

  const std::string accents = "A" + repeated("\u00e9", 150'000);
  std::string joined;
  for (const std::string& piece : pieces_of(in_windows("accents.txt", accents))) {
    EXPECT_EQ(valid_utf8_prefix(piece), piece.size());
    EXPECT_LE(piece.size(), RecordRows::kPieceBytes * 3 / 2);
    joined += piece;
  }
  EXPECT_TRUE(joined == accents);
}

TEST_F(Windows, AChromosomeIsNeverInMemory) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer keeps freed memory";
#endif
  constexpr size_t kBytes = size_t{32} << 20U;
  AtomicFile file(folder.path() / "chromosome.fa");
  file.write(">chr1\n");
  const std::string part = repeated("ACGT", 1024);
  for (size_t bytes = 0; bytes < kBytes; bytes += part.size()) file.write(part);
  file.commit();

  const size_t before = resident_bytes();
  size_t most = before;
  const Dataset data = read({.path = folder.path() / "chromosome.fa", .in_windows = true}, 514,
                            [&](const ReadingProgress&) { most = std::max(most, resident_bytes()); });
  EXPECT_EQ(data.tokens.tokens(), kBytes + 2 * data.tokens.rows());
  EXPECT_LT(most - before, kBytes * 3 / 4);
}

TEST_F(Windows, OfTokenIdsOpenAndCloseAsTheWholeDid) {
  TableRequest request = in_windows("a.tsv", "x\n[1 3 4 5 6 7 2 0 0]\n[1 2]\n[3 4 5 6 7 8 9]\n");
  request.text = {"x"};
  const auto source = open_rows(request);
  IdEncoder encoder({{0, {1, 2}}, {6}, {100, 10}}, *source);
  LabelSpool labels;
  const Dataset data = read_dataset(*source, encoder, labels, [](const ReadingProgress&) {});
  EXPECT_EQ(rows_of(data), (TokenRows{{1, 3, 4, 5, 2}, {1, 6, 7, 2}, {3, 4, 5, 6}, {7, 8, 9}}));
  EXPECT_EQ(ids_of(data), (Names{"0", "0", "2", "2"}));
}

TEST_F(Windows, NeedOneTextThatIsNotAlwaysEmpty) {
  EXPECT_TRUE(refused([&] { read(in_windows("a.txt", "\n\n"), 6); }, "every text is empty"));
  TableRequest pairs = in_windows("a.csv", "x,y\nA,C\n");
  pairs.text = {"x", "y"};
  EXPECT_TRUE(refused([&] { read(pairs, 6); }, "names a pair"));
}

}  // namespace
}  // namespace tightfit
