#include "base/json.h"
#include "tokenizer_folder.h"

namespace tightfit {
namespace {

using BadFiles = TokenizerFolder;
using Export = TokenizerFolder;

TEST_F(BadFiles, AMissingFileNamesTheRemedy) { EXPECT_TRUE(loading_refused("--tokenizer")); }

TEST_F(BadFiles, AnUnknownComponentIsRefusedByName) {
  for (const std::string part : {"normalizer", "pre_tokenizer", "post_processor"}) {
    store(fmt::format(R"("{}": {{"type": "Novel"}}, {})", part, kWordPiece));
    EXPECT_TRUE(loading_refused(part + R"(: "Novel" is not supported)"));
  }
  store(R"("model": {"unk_token": "a", "vocab": {"a": 0}})");
  EXPECT_TRUE(loading_refused(R"("WordLevel" is not supported)"));
  store(R"("model": {"dropout": 0.1, "vocab": {"a": 0}, "merges": []})");
  EXPECT_TRUE(loading_refused(R"("dropout" is not supported)"));
}

TEST_F(BadFiles, ADamagedModelIsRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"type": "BPE", "vocab": {}})", "has no vocabulary"},
      {R"({"type": "BPE", "vocab": {"a": -1}})", R"(model, "vocab": is not valid)"},
      {R"({"type": "BPE", "vocab": {"a": 4294967296}})", R"(model, "vocab": is not valid)"},
      {R"({"vocab": {"a": 0}, "merges": ["a"]})", R"(model, "merges": is not valid)"},
      {R"({"vocab": {"a": 0}, "merges": ["a a"]})", R"("aa" is used, but is not in the vocabulary)"},
      {R"({"type": "WordPiece", "vocab": {"a": 0}})", R"("[UNK]" is not in the vocabulary)"},
      {R"({"vocab": [["a", 0]], "unk_id": 1})", "unk_id"},
      {R"({"vocab": [["a"]], "unk_id": 0})", R"(model, "vocab": is not valid)"},
      {R"({"type": "Unigram", "vocab": {"a": 0}, "unk_id": 0})", "tokens and scores"},
  };
  for (const auto& [model, message] : cases) {
    store(R"("model": )" + model);
    EXPECT_TRUE(loading_refused(message)) << model;
  }
}

TEST_F(BadFiles, ADamagedComponentIsRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("normalizer": {"type": "Precompiled", "precompiled_charsmap": "/////w=="})", "cut short"},
      {R"("normalizer": {"type": "Precompiled", "precompiled_charsmap": "?"})", "not base64"},
      {R"("normalizer": {"type": "Replace", "pattern": {"Regex": "[a"}, "content": ""})", "not a valid pattern"},
      {R"("pre_tokenizer": {"type": "Metaspace", "replacement": ""})", "one character"},
      {R"("post_processor": {"type": "TemplateProcessing", "single": [], "pair": []})", "each of its texts once"},
      {R"("post_processor": {"type": "BertProcessing", "cls": ["a", -1], "sep": ["a", 0]})", "-1 is not a token id"},
      {R"("added_tokens": [{"id": 0}])", R"("content" is missing)"},
  };
  for (const auto& [component, message] : cases) {
    store(component + ", " + kWordPiece);
    EXPECT_TRUE(loading_refused(message)) << component;
  }
}

TEST_F(BadFiles, AFileCutAnywhereIsRefused) {
  store(std::string(R"("version": "1.0", "added_tokens": [], )") + kWordPiece);
  const Path path = folder.path() / "tokenizer.json";
  for (auto size = std::filesystem::file_size(path); size-- > 0;) {
    std::filesystem::resize_file(path, size);
    EXPECT_TRUE(loading_refused("tokenizer.json")) << size;
  }
}

TEST_F(BadFiles, AClassThatNeedsAnotherModelIsRefused) {
  store(kWordPiece);
  folder.write("config.json", R"({"model_type": "roberta"})");
  EXPECT_TRUE(loading_refused("asks for RobertaTokenizer"));
}

TEST_F(Export, GivesTheSameIdsBesideAnyModel) {
  store_bert();
  folder.write("tokenizer_config.json", R"({"do_lower_case": false})");
  const ScratchFolder destination;
  destination.write("config.json", R"({"model_type": "roberta"})");
  destination.write("special_tokens_map.json", R"({"cls_token": "left by an earlier export"})");
  export_tokenizer(folder.path(), destination.path());

  EXPECT_EQ(JsonFields::load(destination.path() / "tokenizer_config.json").text("tokenizer_class", ""),
            "BertTokenizer");
  EXPECT_EQ(Tokenizer(destination.path()).encode({"Play play"}, {}).ids, (Ids{2, 10, 5, 3}));
}

TEST_F(Export, KeepsAClasslessTokenizerAsWritten) {
  store(kWordPiece);
  const ScratchFolder destination;
  destination.write("config.json", R"({"model_type": "bert"})");
  export_tokenizer(folder.path(), destination.path());
  EXPECT_EQ(Tokenizer(destination.path()).encode({"Playing"}, {}).ids, (Ids{10, 6}));
}

TEST_F(Export, CopiesWhatALinkLeadsTo) {
  store_bert();
  std::filesystem::create_symlink(folder.write("blob", "[PAD]\n"), folder.path() / "vocab.txt");
  const Path destination = folder.path() / "out";
  export_tokenizer(folder.path(), destination);
  EXPECT_FALSE(std::filesystem::is_symlink(destination / "vocab.txt"));
  EXPECT_EQ(read_file(destination / "vocab.txt"), "[PAD]\n");
}

}  // namespace
}  // namespace tightfit
