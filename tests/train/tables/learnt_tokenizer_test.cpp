#include "train/tables/learnt_tokenizer.h"

#include <sys/stat.h>

#include "data/rows/row_source.h"
#include "helpers.h"
#include "model_files/model_folder.h"
#include "model_files/special_id_check.h"
#include "recorder.h"

namespace tightfit {
namespace {

class Learning : public testing::Test {
 protected:
  LearntTokenizer learn(int64_t size, std::string_view config = R"({"model_type": "roberta"})") {
    folder.write("config.json", config);
    return {{.path = table, .text = {"text"}}, ModelFolder(folder.path()), size, 0, observer};
  }

  ScratchFolder folder;
  Path table = folder.write("texts.csv", "text\nthe cat sat\nthe cat ate the rat\n");
  Recorder observer;
};

TEST_F(Learning, GivesTheSizeThatIsAskedForAndReportsIt) {
  const LearntTokenizer learnt = learn(264);
  const Tokenizer tokenizer(learnt.folder());
  EXPECT_EQ(tokenizer.vocabulary_size(), 264);
  EXPECT_EQ(ModelFolder(learnt.folder()).architecture->vocabulary_size(), 264);
  EXPECT_EQ(tokenizer.encode({"the"}, {}).ids, (std::vector<int32_t>{0, 263, 2}));
  EXPECT_EQ(tokenizer.id_of_role("mask_token"), 4);
  EXPECT_TRUE(observer.facts.starts_with("a byte-level BPE of 264 tokens"));
  EXPECT_EQ(observer.notes, "");
  EXPECT_EQ(observer.done, (std::map<std::string, int64_t>{{"row", 2}, {"token", 264}}));
  EXPECT_LT(learnt.peak_bytes(), size_t{24} << 20U);
}

TEST_F(Learning, StopsWithANoteWhenEveryWordIsAToken) {
  const LearntTokenizer learnt = learn(5000);
  const Tokenizer tokenizer(learnt.folder());
  EXPECT_EQ(tokenizer.encode({"the cat ate the rat"}, {}).ids.size(), 7);
  EXPECT_EQ(ModelFolder(learnt.folder()).architecture->vocabulary_size(), tokenizer.vocabulary_size());
  EXPECT_TRUE(
      observer.notes.starts_with(fmt::format("The text is enough to learn only {}", tokenizer.vocabulary_size())));
}

TEST_F(Learning, KeepsTheConfigsIdsWhereItCan) {
  const std::vector<std::pair<std::string, std::vector<int32_t>>> cases{
      {R"("model_type": "roberta")", {1, 0, 2}},
      {R"("model_type": "bert", "cls_token_id": 101)", {0, 1, 2}},
      {R"("model_type": "roberta", "pad_token_id": 2, "bos_token_id": 0, "eos_token_id": 1)", {2, 0, 1}},
      {R"("model_type": "xlm-roberta", "pad_token_id": 100, "bos_token_id": 100, "eos_token_id": 263)", {100, 0, 263}},
      {R"("model_type": "bert", "pad_token_id": 264, "bos_token_id": 0, "eos_token_id": 30000)", {1, 0, 2}},
  };
  for (const auto& [members, ids] : cases) {
    const LearntTokenizer learnt = learn(264, "{" + members + "}");
    const ModelFolder model(learnt.folder());
    const Tokenizer tokenizer(learnt.folder());
    EXPECT_EQ(tokenizer.id_of_role("pad_token"), ids[0]) << members;
    EXPECT_EQ(tokenizer.encode({""}, {}).ids, (std::vector{ids[1], ids[2]})) << members;
    EXPECT_EQ(tokenizer.vocabulary_size(), 264) << members;
    EXPECT_EQ(model.limits().length, ModelFolder(folder.path()).limits().length) << members;
    EXPECT_EQ(warning_of_special_ids(model, learnt.folder()), std::nullopt) << members;
  }
}

TEST_F(Learning, GivesTheSameFilesEachTimeAndRemovesThem) {
  Path first;
  {
    const LearntTokenizer learnt = learn(268);
    first = learnt.folder();
    EXPECT_EQ(read_file(first / "tokenizer.json"), read_file(learn(268).folder() / "tokenizer.json"));
  }
  EXPECT_FALSE(is_present(first));
}

TEST_F(Learning, RefusesAnImpossibleSize) {
  for (const int64_t size : {-1, 260, 500'001}) EXPECT_TRUE(refused([&] { learn(size); }, "is not from 261"));
  EXPECT_EQ(Tokenizer(learn(261).folder()).vocabulary_size(), 261);
}

TEST_F(Learning, RefusesWhatItCannotLearnFrom) {
  table = folder.write("ids.csv", "text\n\"[1, 2, 3]\"\n");
  EXPECT_TRUE(refused([&] { learn(300); }, "holds token ids"));
  table = folder.write("empty.csv", "id,text\n1,\n");
  EXPECT_TRUE(refused([&] { learn(300); }, "every text is empty"));
  table = folder.path() / "pipe.csv";
  ASSERT_EQ(mkfifo(table.c_str(), 0600), 0);
  EXPECT_TRUE(refused([&] { learn(300); }, "is a pipe"));
}

}  // namespace
}  // namespace tightfit
