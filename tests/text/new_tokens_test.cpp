#include "text/new_tokens.h"

#include "base/json.h"
#include "tokenizer_folder.h"

namespace tightfit {
namespace {

using NewTokens = TokenizerFolder;
using TokenTexts = std::vector<std::string>;

TEST_F(NewTokens, OnlyATokenWithANewIdGivesAnEntry) {
  store_bert();
  const Path destination = folder.path() / "out";
  const std::vector<NewToken> added =
      export_with_new_tokens(folder.path(), destination, TokenTexts{"Playing", "[SEP]", "b", "\n", "Playing"});
  ASSERT_EQ(added.size(), 2U);
  EXPECT_EQ(added[0].id, 19);
  EXPECT_EQ(added[0].pieces, (Ids{5, 6}));
  EXPECT_EQ(added[1].id, 20);
  EXPECT_EQ(added[1].pieces, Ids{});

  const Tokenizer extended(destination);
  EXPECT_EQ(extended.tokenize("Playing playing\nabc", {}), (Ids{19, 5, 6, 20, 11, 12, 13}));
  EXPECT_EQ(extended.special_ids(), (Ids{0, 1, 2, 3, 4}));
  EXPECT_EQ(JsonFields::load(destination / "tokenizer.json").list("added_tokens").size(), 8U);
}

TEST_F(NewTokens, AnEmptyOrBrokenTokenIsRefused) {
  store_bert();
  const auto add = [&](const std::string& token) {
    export_with_new_tokens(folder.path(), folder.path() / "out", TokenTexts{"a", token});
  };
  EXPECT_TRUE(refused([&] { add(""); }, "--add-tokens: a token is empty"));
  EXPECT_TRUE(refused([&] { add("\xff"); }, "is not valid UTF-8"));
  EXPECT_FALSE(is_present(folder.path() / "out"));
}

}  // namespace
}  // namespace tightfit
