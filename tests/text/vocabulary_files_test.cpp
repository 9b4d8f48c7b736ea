#include "tokenizer_folder.h"

namespace tightfit {
namespace {

class VocabularyFiles : public TokenizerFolder {
 protected:
  void store_bpe(std::string_view merges = "#version: 0.2\nA C\n") const {
    folder.write("vocab.json", R"({"<s>": 0, "<\/s>": 1, "<pad>": 2, "A": 3, "C": 4, "AC": 5})");
    folder.write("merges.txt", merges);
  }
};

TEST_F(VocabularyFiles, TheSpecialTokensShowTheClass) {
  store_bpe();
  EXPECT_EQ(ids("ACA"), (Ids{0, 5, 3, 1}));
  EXPECT_EQ(Tokenizer(folder.path()).id_of_role("pad_token"), 2);
  EXPECT_EQ(describe_tokenizer(folder.path()), "vocab.json and merges.txt");
}

TEST_F(VocabularyFiles, AModelTypeWhoseClassCannotReadThemIsPassedOver) {
  store_bpe();
  for (const std::string_view type : {"bert", "xlm-roberta", "mistral"}) {
    folder.write("config.json", fmt::format(R"({{"model_type": "{}"}})", type));
    EXPECT_EQ(ids("ACA"), (Ids{0, 5, 3, 1})) << type;
  }
}

TEST_F(VocabularyFiles, TheClassChoosesBetweenTwoVocabularies) {
  store_bpe();
  folder.write("vocab.txt", "[UNK]\n[CLS]\n[SEP]\naca\n");
  folder.write("config.json", R"({"model_type": "bert"})");
  EXPECT_EQ(ids("ACA"), (Ids{1, 3, 2}));
  EXPECT_EQ(describe_tokenizer(folder.path()), "vocab.txt");
}

TEST_F(VocabularyFiles, TokenizerJsonComesFirstAndTheyAreNotMentioned) {
  store_bpe();
  store_bert();
  EXPECT_EQ(ids("a"), (Ids{2, 11, 3}));
  EXPECT_EQ(describe_tokenizer(folder.path()), "tokenizer.json");
}

TEST_F(VocabularyFiles, AnUnknownClassIsRefused) {
  store_bpe();
  for (const std::string_view tokens : {R"({"A": 0})", R"({"<s>": 0, "</s>": 1, "A</w>": 2})"}) {
    folder.write("vocab.json", tokens);
    EXPECT_TRUE(loading_refused("neither RoBERTa's nor GPT-2's")) << tokens;
  }
  folder.write("tokenizer_config.json", R"({"tokenizer_class": "XLMTokenizer"})");
  EXPECT_TRUE(loading_refused("asks for XLMTokenizer"));
}

TEST_F(VocabularyFiles, DamagedMergesAreRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"A C\nA\n", R"(merges.txt, line 2: "A" is not two tokens)"},
      {"A C A\n", "merges.txt, line 1"},
      {"A C\n\n", "merges.txt, line 2"},
      {"A \xff\n", "merges.txt, line 1: is not valid UTF-8"},
      {"C A\n", R"("CA" is used, but is not in the vocabulary)"},
  };
  for (const auto& [merges, message] : cases) {
    store_bpe(merges);
    EXPECT_TRUE(loading_refused(message)) << merges;
  }
  std::filesystem::remove(folder.path() / "merges.txt");
  EXPECT_TRUE(loading_refused("merges.txt: is missing"));
}

TEST_F(VocabularyFiles, ADamagedVocabularyIsRefused) {
  store_bpe();
  const Path path = folder.path() / "vocab.json";
  for (auto size = std::filesystem::file_size(path); size-- > 0;) {
    std::filesystem::resize_file(path, size);
    EXPECT_TRUE(loading_refused("vocab.json: is not a JSON object")) << size;
  }
  for (const std::string_view tokens : {R"(["A"])", R"({"A": -1})", R"({"A": "0"})", R"({"A": 0} {})"}) {
    folder.write("vocab.json", tokens);
    EXPECT_TRUE(loading_refused("vocab.json: is not a JSON object")) << tokens;
  }
  folder.write("vocab.json", "{}");
  EXPECT_TRUE(loading_refused("vocab.json: has no vocabulary"));
}

TEST_F(VocabularyFiles, ADamagedWordListIsRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "vocab.txt: has no vocabulary"},
      {"[UNK]\n\xc3\n", "vocab.txt, line 2: is not valid UTF-8"},
      {"a\nb\n", R"("[UNK]" is not in the vocabulary)"},
  };
  for (const auto& [tokens, message] : cases) {
    folder.write("vocab.txt", tokens);
    EXPECT_TRUE(loading_refused(message)) << tokens;
  }
}

}  // namespace
}  // namespace tightfit
