#include <gtest/gtest.h>

#include <algorithm>

#include "models/architecture.h"

namespace tightfit {
namespace {

std::optional<LanguageHead> language_head_of(std::string_view config) {
  return read_architecture({Json::parse(config, "config"), "config"})->language_head();
}

std::vector<std::string> names_of_language_head(std::string_view config) {
  return language_head_of(config).value_or(LanguageHead{}).stored_names;
}

TEST(LanguageHead, IsTheEmbeddingTableOnlyWhereTheyAreTied) {
  EXPECT_EQ(names_of_language_head(R"({"model_type": "phi3"})"), std::vector<std::string>{"lm_head.weight"});
  EXPECT_EQ(names_of_language_head(R"({"model_type": "gpt2"})"),
            (std::vector<std::string>{"transformer.wte.weight", "wte.weight", "lm_head.weight"}));
  const std::vector<std::string> beside_a_tower = names_of_language_head(R"({"model_type": "gemma3"})");
  EXPECT_EQ(std::ranges::count(beside_a_tower, "language_model.model.embed_tokens.weight"), 1);
}

TEST(LanguageHead, HasGemmasSoftCapUnlessThatIsNull) {
  const auto cap_of = [](std::string_view config) {
    return language_head_of(config).value_or(LanguageHead{{}, -1}).soft_cap;
  };
  EXPECT_EQ(cap_of(R"({"model_type": "gemma2"})"), 30);
  EXPECT_EQ(cap_of(R"({"model_type": "gemma2", "final_logit_softcapping": null})"), 0);
  EXPECT_EQ(cap_of(R"({"model_type": "gemma3_text"})"), 0);
}

TEST(LanguageHead, IsAbsentWhereTokensSeeLaterOnes) {
  EXPECT_FALSE(language_head_of(R"({"model_type": "mpnet"})"));
  EXPECT_FALSE(language_head_of(R"({"model_type": "gemma3_text", "use_bidirectional_attention": true})"));
}

}  // namespace
}  // namespace tightfit
