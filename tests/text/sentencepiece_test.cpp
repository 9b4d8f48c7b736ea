#include <array>
#include <bit>
#include <limits>

#include "tokenizer_folder.h"

namespace tightfit {
namespace {

// A field of a protocol buffer, shorter than 128 bytes.
std::string field(int number, const std::string& content) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(content.size())} + content;
}

enum Type : char { kNormal = 1, kUnknown, kControl, kUserDefined, kUnused };

std::string piece(const std::string& text, float score, Type type = kNormal) {
  const auto bytes = std::bit_cast<std::array<char, sizeof score>>(score);
  return field(1, field(1, text) + '\x15' + std::string(bytes.data(), bytes.size()) + '\x18' + static_cast<char>(type));
}

std::string model(const std::string& more_pieces = "", const std::string& trainer = "\x18\x02") {
  return piece("<unk>", 0, kUnknown) + piece("<s>", 0, kControl) + piece("</s>", 0, kControl) + piece("ab", -2) +
         piece("▁a", -1) + piece("▁", -3) + piece("a", -4) + piece("b", -5) + more_pieces + field(2, trainer) +
         field(3, "");
}

using SentencePiece = TokenizerFolder;

TEST_F(SentencePiece, MergesByScoreAndNotById) {
  folder.write("tokenizer.model", model());
  folder.write("tokenizer_config.json", R"({"add_bos_token": true})");
  EXPECT_EQ(ids("abab??"), (Ids{1, 4, 7, 3, 0}));
}

TEST_F(SentencePiece, TheFileThatIsUsedIsNamed) {
  EXPECT_EQ(tokenizer_file_of(folder.path()), std::nullopt);
  folder.write("tokenizer.model", model());
  EXPECT_EQ(describe_tokenizer(folder.path()), "tokenizer.model");
  store(kWordPiece);
  EXPECT_EQ(describe_tokenizer(folder.path()), "tokenizer.json, not the tokenizer.model beside it");
  EXPECT_EQ(ids("a"), Ids{11});
}

TEST_F(SentencePiece, AFileCutAnywhereIsRefused) {
  const Path path = folder.write("tokenizer.model", model());
  for (auto size = std::filesystem::file_size(path); size-- > 0;) {
    std::filesystem::resize_file(path, size);
    EXPECT_TRUE(loading_refused("tokenizer.model: is not a whole SentencePiece model")) << size;
  }
}

TEST_F(SentencePiece, ADamagedOrUnsupportedModelIsRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"IQ== 0\nIg== 1\n", "tiktoken"},
      {model(piece("a", -6)), R"("a" is there twice)"},
      {model(piece("", -6)), "piece 8 has no valid text"},
      {model(piece("\xff", -6)), "piece 8 has no valid text"},
      {model(piece("c", std::numeric_limits<float>::quiet_NaN())), "piece 8 has no valid text"},
      {model(piece("c", 0, kUnknown)), "one unknown piece"},
      {model(piece("c", 0, kUnused)), R"("UNUSED" is not supported)"},
      {model("", "\x18\x04"), R"("CHAR" is not supported)"},
      {model("", "\xc0\x01\x01"), R"("treat_whitespace_as_suffix" is not supported)"},
  };
  for (const auto& [content, message] : cases) {
    folder.write("tokenizer.model", content);
    EXPECT_TRUE(loading_refused(message));
  }
}

TEST_F(SentencePiece, AClassThatNumbersThePiecesItsOwnWayIsRefused) {
  folder.write("sentencepiece.bpe.model", model());
  EXPECT_TRUE(loading_refused("XLMRobertaTokenizer needs a Unigram model"));
  folder.write("config.json", R"({"model_type": "camembert"})");
  EXPECT_TRUE(loading_refused("save_pretrained()"));
  folder.write("tokenizer_config.json", R"({"tokenizer_class": "CamembertTokenizer"})");
  EXPECT_TRUE(loading_refused("the ids that CamembertTokenizer gives"));
}

TEST_F(SentencePiece, AnExportDropsTheTokenizerJsonOfAnEarlierOne) {
  folder.write("sentencepiece.bpe.model", model("", "\x18\x01"));
  const ScratchFolder destination;
  destination.write("tokenizer.json", std::string("{") + kWordPiece + "}");
  export_tokenizer(folder.path(), destination.path());
  EXPECT_EQ(Tokenizer(destination.path()).encode({"a<mask>"}, {}).ids, (Ids{0, 5, 9, 2}));
}

}  // namespace
}  // namespace tightfit
