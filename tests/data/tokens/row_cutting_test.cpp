#include "data/tokens/row_cutting.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "data/tokens/token_store.h"

namespace tightfit {
namespace {

TEST(OverlappingWindows, CoverTheTextAndGiveEachTokenToTheOneWhereItIsMostCentral) {
  for (size_t room = 1; room < 14; ++room) {
    for (size_t tokens = 1; tokens < 60; ++tokens) {
      const std::vector<Window> windows = windows_over(tokens, room, room / 4);
      ASSERT_EQ(windows.front().start, 0);
      ASSERT_EQ(windows.back().end, tokens);
      size_t token = 0;
      for (const Window& owner : windows) {
        ASSERT_LE(owner.end - owner.start, room);
        for (; token < owner.owned_end; ++token) {
          const auto margin = [&](const Window& window) {
            return std::min(static_cast<int>(token - window.start), static_cast<int>(window.end - 1 - token));
          };
          ASSERT_GE(margin(owner), 0) << tokens << " in " << room;
          ASSERT_EQ(margin(owner), margin(std::ranges::max(windows, {}, margin))) << tokens << " in " << room;
        }
      }
      ASSERT_EQ(token, tokens);
    }
  }
}

TEST(TokenStore, KeepsTheSequencesOfARowTogether) {
  TokenStore store(100);
  store.append({{1, 2}, 2});
  store.append_row(std::vector<Encoding>{{{3, 4, 5}, 1}, {}, {{6}, 1, true}});
  store.append({{7}, 1});
  store.finish();

  EXPECT_EQ(store.rows(), 3);
  EXPECT_EQ(store.sequences(), 5);
  EXPECT_EQ(store.longest_sequence(), 3);
  EXPECT_EQ(store.longest_row(), 4);
  EXPECT_EQ(store.truncated_rows(), 1);
  EXPECT_EQ(store.row_of(3), 1);
  EXPECT_EQ(store.sequence(1).second_segment, 1);
  EXPECT_EQ(store.sequence(2).length, 0);
  std::vector<int32_t> ids;
  for (const size_t row : {2, 1}) store.read(row, ids);
  EXPECT_EQ(ids, (std::vector{7, 3, 4, 5, 6}));
}

}  // namespace
}  // namespace tightfit
