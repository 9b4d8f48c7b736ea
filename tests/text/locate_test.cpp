#include "text/words.h"
#include "tokenizer_folder.h"

namespace tightfit {
namespace {

using Located = TokenizerFolder;
using Framed = TokenizerFolder;
using TextRanges = std::vector<TextRange>;
using WordStarts = std::vector<bool>;

TEST_F(Located, RangesAreBytesOfTheTextBeforeItWasNormalised) {
  store_bert();
  const Tokenizer tokenizer(folder.path());
  const LocatedTokens tokens = tokenizer.locate(" CAFÉ\u200b playing![SEP]", {});
  EXPECT_EQ(tokens.ids, (Ids{8, 5, 6, 9, 3}));
  EXPECT_EQ(tokens.ranges, (TextRanges{{1, 6}, {10, 14}, {14, 17}, {17, 18}, {18, 23}}));
  EXPECT_EQ(tokens.starts_word, (WordStarts{true, true, false, true, true}));
  EXPECT_EQ(tokenizer.locate("", {}).ranges, TextRanges{});
  EXPECT_TRUE(refused([&] { tokenizer.locate("a\xff", {}); }, "not valid UTF-8"));
}

TEST_F(Located, EachKmerIsAWordWithTheLettersThatItWasCutFrom) {
  store(R"("pre_tokenizer": {"type": "Metaspace", "replacement": "_", "split": false},
      "model": {"type": "BPE", "vocab": {"_": 0, "A": 1, "C": 2, "_A": 3, "_AC": 4}, "merges": ["_ A", "_A C"]})");
  const Tokenizer tokenizer(folder.path());
  const LocatedTokens tokens = tokenizer.locate(" ACA\nA", {.kmer = 2});
  EXPECT_EQ(tokens.ids, (Ids{4, 0, 2, 1, 3}));
  EXPECT_EQ(tokens.ranges, (TextRanges{{1, 3}, {2, 4}, {2, 4}, {2, 4}, {5, 6}}));
  EXPECT_EQ(tokens.starts_word, (WordStarts{true, true, false, false, true}));
  EXPECT_EQ(tokenizer.locate(" ", {.kmer = 2}).ranges, TextRanges{});
}

TEST_F(Located, KmersKeepTheirPlacesInALongSequence) {
  store_bert();
  const Tokenizer tokenizer(folder.path());
  const std::string bases(5000, 'a');
  const LocatedTokens tokens = tokenizer.locate(bases, {.kmer = 3});
  TextRanges expected;
  for (uint32_t start = 0; start + 3 <= bases.size(); ++start) expected.push_back({start, start + 3});
  EXPECT_EQ(tokens.ranges, expected);
  EXPECT_EQ(tokens.starts_word, WordStarts(expected.size(), true));
  EXPECT_EQ(tokens.ids, tokenizer.tokenize(bases, {.kmer = 3}));
}

TEST_F(Located, EsmsTokensAreWords) {
  folder.write("vocab.txt", "<cls>\n<pad>\n<eos>\n<unk>\n<mask>\nA\nAC\n");
  folder.write("config.json", R"({"model_type": "esm"})");
  const LocatedTokens tokens = Tokenizer(folder.path()).locate("ACA xé A", {});
  EXPECT_EQ(tokens.ids, (Ids{6, 5, 3, 5}));
  EXPECT_EQ(tokens.ranges, (TextRanges{{0, 2}, {2, 3}, {4, 7}, {8, 9}}));
  EXPECT_EQ(tokens.starts_word, WordStarts(4, true));
}

TEST_F(Located, ByteTokensOfASuffixStayInsideTheirWord) {
  store(R"("model": {"type": "BPE", "byte_fallback": true, "end_of_word_suffix": "bb", "merges": [],
      "vocab": {"<0x61>": 0, "<0x62>": 1}})");
  EXPECT_EQ(Tokenizer(folder.path()).locate("aa", {}).ranges, (TextRanges{{0, 1}, {1, 2}, {1, 2}, {1, 2}}));
}

TEST_F(Framed, TheLastTextStartsWhereTheTemplatePutsIt) {
  store_bert();
  const Tokenizer bert(folder.path());
  EXPECT_EQ(bert.frame(Ids{11, 12}, Ids{13}, true).ids, (Ids{2, 11, 12, 3, 13, 3}));
  EXPECT_EQ(bert.start_of_last_text(2, true), 4U);
  EXPECT_EQ(bert.start_of_last_text(2, false), 1U);

  folder.write("config.json", "{}");
  store(std::string(kWordPiece) + R"(, "post_processor": {"type": "TemplateProcessing",
      "single": [{"Sequence": {"id": "A"}}], "pair": [{"Sequence": {"id": "B"}}, {"Sequence": {"id": "A"}}]})");
  EXPECT_EQ(Tokenizer(folder.path()).start_of_last_text(2, true), 0U);
}

TEST_F(Framed, WindowsAreLeftToTheCaller) {
  store_bert();
  EXPECT_EQ(encode({"a b c"}, {.max_length = 4, .truncate = Truncate::windows}).ids, (Ids{2, 11, 12, 3}));
}

// The text with a bar at each boundary.
std::string with_boundaries(std::string_view text) {
  std::string marked;
  for (size_t byte = 0; byte <= text.size(); ++byte)
    marked.append(is_word_boundary(text, byte) ? "|" : "").append(text.substr(byte, 1));
  return marked;
}

TEST(WordBoundaries, LieBesideSpacesPunctuationAndScriptsWithoutSpaces) {
  EXPECT_EQ(with_boundaries("Zoë's 5$\u00a0«да»"), "Zoë|'|s| |5|$|\u00a0|«|да|»|");
  EXPECT_EQ(with_boundaries("東京のbusでไป𠮷ｶ"), "|東|京|の|bus|で|ไ|ป|𠮷|ｶ|");
  EXPECT_EQ(with_boundaries("한국어€ＡＢ"), "한국어€ＡＢ");
  EXPECT_EQ(with_boundaries(""), "");
}

}  // namespace
}  // namespace tightfit
