#include "text/pad_tokens.h"

#include "base/json.h"
#include "tokenizer_folder.h"

namespace tightfit {
namespace {

using Padding = TokenizerFolder;

TEST_F(Padding, ATokenizerMayHaveNoTokenOfItsOwn) {
  store(kWordPiece);
  folder.write("tokenizer_config.json", R"({"eos_token": "[SEP]", "additional_special_tokens": ["<new>"]})");
  const PadTokens tokens(folder.path());
  EXPECT_EQ(tokens.own(), std::nullopt);
  EXPECT_EQ(tokens.candidates(), (Ids{3, 19}));
  EXPECT_THROW(tokens.export_with(11, folder.path() / "out"), Error);
}

TEST_F(Padding, ItsOwnTokenMayComeFromTheClassOrTheFile) {
  store(std::string(R"("padding": {"pad_token": "[MASK]"}, )") + kWordPiece);
  EXPECT_EQ(PadTokens(folder.path()).own(), 4);
  store_bert();
  EXPECT_EQ(PadTokens(folder.path()).own(), 0);
}

TEST_F(Padding, AnExportPadsWithTheChosenTokenAndKeepsEveryId) {
  store(kWordPiece);
  folder.write("tokenizer_config.json", R"({"padding_side": "left"})");
  folder.write("special_tokens_map.json", R"({"pad_token": "<old>", "mask_token": "<new>", "eos_token": "[SEP]"})");
  const Path destination = folder.path() / "out";
  PadTokens(folder.path()).export_with(20, destination);

  EXPECT_EQ(PadTokens(destination).own(), 20);
  EXPECT_EQ(JsonFields::load(destination / "tokenizer_config.json").text("padding_side", ""), "right");
  EXPECT_EQ(JsonFields::load(destination / "special_tokens_map.json").text("pad_token", ""), "<new>");
  EXPECT_EQ(ids("<old>a<new>[SEP]"), (Ids{19, 11, 20, 3}));
  EXPECT_EQ(Tokenizer(destination).encode({"<old>a<new>[SEP]"}, {}).ids, (Ids{19, 11, 20, 3}));
}

TEST_F(Padding, ATokenThatTheRoleWouldChangeIsNoCandidate) {
  store(R"("model": {"type": "BPE", "vocab": {"a": 0}, "merges": []}, "added_tokens": [
      {"id": 1, "content": "<plain>", "normalized": false}, {"id": 2, "content": "<strips>", "lstrip": true}])");
  folder.write("config.json", R"({"model_type": "qwen3"})");
  EXPECT_EQ(PadTokens(folder.path()).candidates(), (Ids{1, 3}));
  folder.write("tokenizer_config.json", R"({"split_special_tokens": true})");
  EXPECT_EQ(PadTokens(folder.path()).candidates(), Ids{3});
}

}  // namespace
}  // namespace tightfit
