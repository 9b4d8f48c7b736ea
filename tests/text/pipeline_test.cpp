#include <chrono>

#include "tokenizer_folder.h"

namespace tightfit {
namespace {

using namespace std::literals;
using Models = TokenizerFolder;
using Added = TokenizerFolder;
using Rows = TokenizerFolder;

std::string bpe(const std::string& options = "") {
  return R"("model": {"type": "BPE", "unk_token": "<unk>", )" + options + R"(
      "vocab": {"<unk>": 0, "a": 1, "b": 2, "c": 3, "bc": 4, "ab": 5, "aa": 6, "abc": 7, "<0x0A>": 8, " ": 9, "▁": 10},
      "merges": ["b c", ["a", "b"], "a a"]})";
}

std::string unigram(const std::string& options = "") {
  return R"("model": {"unk_id": 0, )" + options + R"("vocab": [["<unk>", 0], ["a", -2], ["b", -2.0], ["ab", -3],
      ["ba", -5], ["<0x0A>", -6], ["xa", -9]]})";
}

std::string mask_with(const std::string& flags) {
  return R"("normalizer": {"type": "Lowercase"}, "added_tokens": [{"id": 11, "content": "M", )" + flags + "}], " +
         bpe();
}

std::string repeated(std::string_view text, int times) {
  std::string out;
  for (int i = 0; i < times; ++i) out += text;
  return out;
}

TEST_F(Models, WordPieceTakesTheLongestPieceOrGivesUpOnTheWord) {
  store_bert();
  EXPECT_EQ(ids("Playing! playinx"), (Ids{2, 5, 6, 9, 1, 3}));
  EXPECT_EQ(ids("play" + std::string(96, 'i')).size(), 99U);
  EXPECT_EQ(ids("play" + std::string(97, 'i')), (Ids{2, 1, 3}));
}

TEST_F(Models, BertDropsControlsAndStripsAccentsOnlyWhenItLowercases) {
  store_bert();
  EXPECT_EQ(ids("Ca\0f\u200bé"sv), (Ids{2, 8, 3}));
  folder.write("tokenizer_config.json", R"({"do_lower_case": false})");
  EXPECT_EQ(ids("Play café"), (Ids{2, 10, 1, 3}));
}

TEST_F(Models, BpeMergesByRankThenFromTheLeft) {
  store(bpe());
  EXPECT_EQ(ids("abc"), (Ids{1, 4}));
  EXPECT_EQ(ids("aaa"), (Ids{6, 1}));
  store(bpe(R"("ignore_merges": true,)"));
  EXPECT_EQ(ids("abc"), Ids{7});
}

TEST_F(Models, ByteFallbackSpellsWhatWouldBeOneFusedUnknown) {
  store(bpe(R"("fuse_unk": true, "byte_fallback": true,)"));
  EXPECT_EQ(ids("a\n\nb"), (Ids{1, 8, 8, 2}));
  store(bpe(R"("fuse_unk": true,)"));
  EXPECT_EQ(ids("a\n\nb"), (Ids{1, 0, 2}));
  store(bpe());
  EXPECT_EQ(ids("a\n\nb"), (Ids{1, 0, 0, 2}));
  store(unigram(R"("byte_fallback": true,)"));
  EXPECT_EQ(ids("a\n\nb"), (Ids{1, 5, 5, 2}));
  store(unigram());
  EXPECT_EQ(ids("a\n\nb"), (Ids{1, 0, 2}));
}

TEST_F(Models, UnigramTakesTheBestCutAndPenalisesUnknowns) {
  store(unigram());
  EXPECT_EQ(ids("bab"), (Ids{2, 3}));
  EXPECT_EQ(ids("ba"), (Ids{2, 1}));
  EXPECT_EQ(ids("xab"), (Ids{6, 2}));
}

TEST_F(Added, FlagsDecideWhatATokenTakes) {
  store(mask_with(R"("normalized": false)"));
  EXPECT_EQ(ids("a M m"), (Ids{1, 9, 11, 9, 0}));
  store(mask_with(R"("normalized": true)"));
  EXPECT_EQ(ids("a M m"), (Ids{1, 9, 11, 9, 11}));
  store(mask_with(R"("lstrip": true)"));
  EXPECT_EQ(ids("a  M b"), (Ids{1, 11, 9, 2}));
  store(mask_with(R"("rstrip": true)"));
  EXPECT_EQ(ids("a M  b"), (Ids{1, 9, 11, 2}));
  store(mask_with(R"("single_word": true)"));
  EXPECT_EQ(ids("aM M"), (Ids{1, 0, 9, 11}));
}

TEST_F(Added, OnlyTheAlwaysSchemePutsASpaceAfterAToken) {
  const auto with_scheme = [&](const std::string& scheme) {
    store(R"("pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": ")" + scheme + "\"}, " +
          mask_with(R"("special": true)"));
    return ids("aMb");
  };
  EXPECT_EQ(with_scheme("always"), (Ids{10, 1, 11, 10, 2}));
  EXPECT_EQ(with_scheme("first"), (Ids{10, 1, 11, 2}));
  EXPECT_EQ(with_scheme("never"), (Ids{1, 11, 2}));
}

TEST_F(Added, AnIdPastTheVocabularyCountsInItsSize) {
  store(mask_with(R"("special": true)"));
  EXPECT_EQ(Tokenizer(folder.path()).vocabulary_size(), 12);
  store(R"("post_processor": {"type": "BertProcessing", "cls": ["x", 70], "sep": ["y", 1]}, )" + bpe());
  EXPECT_EQ(Tokenizer(folder.path()).vocabulary_size(), 71);
}

TEST_F(Rows, TruncationKeepsTheChosenPartInsideTheFrame) {
  store_bert();
  const TextRow row{"a b c d e f g h"};
  EXPECT_EQ(encode(row, {5, Truncate::head}).ids, (Ids{2, 11, 12, 13, 3}));
  EXPECT_EQ(encode(row, {5, Truncate::tail}).ids, (Ids{2, 16, 17, 18, 3}));
  EXPECT_EQ(encode(row, {5, Truncate::both}).ids, (Ids{2, 11, 12, 18, 3}));
  EXPECT_TRUE(encode(row, {9}).truncated);
  EXPECT_FALSE(encode(row, {10}).truncated);
  EXPECT_TRUE(refused([&] { encode(row, {1}); }, "2 special tokens"));
}

TEST_F(Rows, APairLosesTokensFromItsLongerText) {
  store_bert();
  EXPECT_EQ(encode({"a", "b c d e f"}, {7}).ids, (Ids{2, 11, 3, 12, 13, 14, 3}));
  EXPECT_EQ(encode({"a b c d", "e f g"}, {6}).ids, (Ids{2, 11, 12, 3, 15, 3}));
  EXPECT_EQ(encode({"a b c", "e f g"}, {6}).ids, (Ids{2, 11, 3, 15, 16, 3}));
  EXPECT_EQ(encode({"", ""}).ids, (Ids{2, 3, 3}));
}

TEST_F(Rows, TokenTypesAreGivenOnlyWhereTransformersPassesThem) {
  store_bert();
  EXPECT_EQ(encode({"a b"}).second_segment, 4);
  EXPECT_EQ(encode({"a b", "c"}).second_segment, 4);
  folder.write("tokenizer_config.json", R"({"model_input_names": ["input_ids"]})");
  EXPECT_EQ(encode({"a b", "c"}).second_segment, 6);
}

TEST_F(Rows, StoredTruncationAndPaddingAreIgnored) {
  store(R"("truncation": {"max_length": 1}, "padding": {"strategy": {"Fixed": 8}}, )" + bpe());
  EXPECT_EQ(ids("cba"), (Ids{3, 2, 1}));
}

TEST_F(Rows, ATextThatIsNotUtf8IsRefused) {
  store_bert();
  const Tokenizer tokenizer(folder.path());
  EXPECT_TRUE(refused([&] { tokenizer.encode({"cut \xf0\x9f"}, {}); }, "not valid UTF-8"));
}

// Each takes minutes if any stage is quadratic.
TEST_F(Rows, HugeRowsAreNotQuadratic) {
  constexpr int kCount = 300000;
  const auto start = std::chrono::steady_clock::now();
  store(bpe());
  EXPECT_EQ(std::ssize(ids(repeated("aaab", kCount))), 2 * kCount);
  store(unigram());
  EXPECT_EQ(std::ssize(ids(repeated("ab", kCount) + repeated("?", kCount))), kCount + 1);
  store(R"("pre_tokenizer": {"type": "Split", "pattern": {"Regex": "\\s+(?!\\S)|c"}}, )" + bpe());
  EXPECT_EQ(std::ssize(ids(repeated(" ", kCount) + repeated("c", kCount))), 2 * kCount);
  store(R"("added_tokens": [{"id": 9, "content": " ", "lstrip": true, "rstrip": true}], )" + bpe());
  EXPECT_EQ(ids(repeated(" ", kCount) + "a").back(), 1);
  store_bert();
  EXPECT_EQ(ids("a" + repeated("\u0301\u0323", kCount)), (Ids{2, 11, 3}));
  EXPECT_LT(std::chrono::steady_clock::now() - start, 60s);
}

}  // namespace
}  // namespace tightfit
