// Tests the token store on disk, and the cache of stores.
#include <algorithm>
#include <array>
#include <filesystem>

#include "base/disks.h"
#include "reading_fixture.h"

namespace tightfit {
namespace {

using Store = ReadingTest;

size_t files_in(const Path& folder) {
  return static_cast<size_t>(std::distance(std::filesystem::directory_iterator(folder), {}));
}

TEST_F(Store, RowsComeBackFromTheFileAndFromWhatWaitsForIt) {
  for (const int32_t vocabulary : {65'536, 250'002}) {
    TokenStore store(vocabulary);
    TokenRows rows;
    for (const size_t length : {0, 3, 5000, 200'000, 0, 7, 70'000, 70'000, 1}) {
      std::vector<int32_t>& ids = rows.emplace_back(length);
      for (size_t i = 0; i < length; ++i) ids[i] = static_cast<int32_t>((i * 7919 + rows.size()) % vocabulary);
      store.append({ids, length == 7 ? 2 : static_cast<int32_t>(length)});
    }
    for (int pass = 0; pass < 2; ++pass, store.finish()) {
      TokenRows scanned;
      store.scan([&](size_t row, std::span<const int32_t> ids) {
        std::vector<int32_t> read;
        store.read(row, read);
        EXPECT_TRUE(read == rows[row]);
        EXPECT_EQ(store.second_segment(row), ids.size() == 7 ? 2 : ids.size());
        scanned.emplace_back(ids.begin(), ids.end());
      });
      EXPECT_TRUE(scanned == rows);
    }
    EXPECT_EQ(files_in(temporary()), 0);
  }
}

TEST_F(Store, RowNumbersTakeNoMemoryAsIds) {
  RowIds ids;
  for (int row = 0; row < 100; ++row) ids.push_back(std::to_string(row));
  EXPECT_EQ(ids.held_bytes(), 0);
  ids.push_back("0100");
  ids.push_back("101");
  EXPECT_EQ(ids[42] + " " + ids[100] + " " + ids[101], "42 0100 101");
}

TEST_F(Store, ProgressGoesThroughTheFileInEachPass) {
  std::string lines;
  for (int row = 0; row < 5000; ++row) lines += std::string(1000, 'A') + '\n';
  std::array<std::vector<double>, 2> shares;
  read({.path = folder.write("a.txt", lines)}, 6,
       [&](const ReadingProgress& progress) { shares.at(progress.tokenising ? 1 : 0).push_back(*progress.share); });
  for (const std::vector<double>& pass : shares) {
    EXPECT_TRUE(std::ranges::is_sorted(pass));
    EXPECT_LT(pass.at(0), 0.25);
    EXPECT_GT(pass.back(), 0.5);
  }
}

TEST_F(Store, AFileThatChangesWhileItIsReadIsRefusedAndLeavesNoEntry) {
  const Path file = folder.write("a.txt", "AC\n");
  const auto change = [&](const ReadingProgress&) { folder.write("a.txt", "GT\n"); };
  EXPECT_TRUE(refused([&] { read({.path = file}, 6, change); }, "has changed while it was read"));
  EXPECT_EQ(files_in(entries()), 0);
  EXPECT_EQ(rows_of(read({.path = folder.write("a.txt", "AC\n")}, 6)), (TokenRows{{0, 2, 3, 1}}));
}

TEST_F(Store, ATokenizerThatChangesWhileItIsInUseLeavesNoEntry) {
  const auto change = [&](const ReadingProgress&) { folder.write("tokenizer_config.json", "{}"); };
  EXPECT_EQ(read({.path = folder.write("a.txt", "AC\n")}, 6, change).tokens.rows(), 1);
  EXPECT_FALSE(is_present(entries()));
}

TEST_F(Store, AnEntryInUseOutlivesItsEviction) {
  const TableRequest request = {.path = folder.write("a.txt", "AC\n")};
  const Dataset made = read(request, 6);
  const Dataset found = read(request, 6);
  ASSERT_EQ(found.cached_in, entries());
  set_variable("TIGHTFIT_CACHE_SIZE", "0");
  read({.path = folder.write("b.txt", "GT\n")}, 6);
  EXPECT_EQ(files_in(entries()), 0);
  for (const Dataset* data : {&made, &found}) EXPECT_EQ(rows_of(*data), (TokenRows{{0, 2, 3, 1}}));
}

TEST_F(Store, TwoJobsMayMakeTheSameEntryAtOnce) {
  const TableRequest request = {.path = folder.write("a.txt", "AC\n")};
  const Dataset slower = read(request, 6, [&](const ReadingProgress& progress) {
    if (!progress.tokenising) return;
    EXPECT_TRUE(read(request, 6).cached_in.empty());
    EXPECT_EQ(files_in(entries()), 2);
  });
  EXPECT_TRUE(slower.storage_warnings.empty());
  EXPECT_EQ(files_in(entries()), 1);
  EXPECT_EQ(rows_of(read(request, 6)), rows_of(slower));
}

TEST_F(Store, AScratchFilePrefersTheCachesDiskToMemory) {
  if (!Disk("/dev/shm").is_memory || Disk(folder.path()).is_memory) GTEST_SKIP() << "it needs a tmpfs and a disk";
  EXPECT_EQ(ScratchFile().folder(), temporary());
  set_variable("TMPDIR", "/dev/shm");
  EXPECT_EQ(ScratchFile().folder(), folder.path() / "cache");
}

TEST_F(Store, ALargeOneInMemoryGetsAWarning) {
  if (const Disk disk("/dev/shm"); !disk.is_memory || disk.free_bytes < 40 << 20) GTEST_SKIP() << "it needs a tmpfs";
  set_variable("TMPDIR", "/dev/shm");
  set_variable("TIGHTFIT_CACHE", "off");
  TokenStore store(10);
  const Encoding row = {std::vector<int32_t>(1 << 20), 1 << 20};
  store.append(row);
  EXPECT_EQ(store.warning_of_tmpfs(), "");
  while (store.rows() < 16) store.append(row);
  EXPECT_TRUE(store.warning_of_tmpfs().starts_with("/dev/shm is kept in memory"));
}

}  // namespace
}  // namespace tightfit
