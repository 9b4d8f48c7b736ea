#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "helpers.h"
#include "text/tokenizer.h"

namespace tightfit {

using Ids = std::vector<int32_t>;

// The letters a to h have the ids 11 to 18.
inline constexpr const char* kWordPiece = R"("model": {"type": "WordPiece", "unk_token": "[UNK]", "vocab": {
    "[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "[MASK]": 4, "play": 5, "##ing": 6, "##i": 7, "cafe": 8, "!": 9,
    "Play": 10, "a": 11, "b": 12, "c": 13, "d": 14, "e": 15, "f": 16, "g": 17, "h": 18}})";

// A scratch folder in which a test writes the members of tokenizer.json.
class TokenizerFolder : public testing::Test {
 protected:
  void store(const std::string& members) const { folder.write("tokenizer.json", "{" + members + "}"); }
  void store_bert() const {
    store(kWordPiece);
    folder.write("config.json", R"({"model_type": "bert"})");
  }
  Encoding encode(const TextRow& row, const EncodeOptions& options = {}) const {
    return Tokenizer(folder.path()).encode(row, options);
  }
  Ids ids(std::string_view text) const { return encode({text}).ids; }
  testing::AssertionResult loading_refused(std::string_view expected) const {
    return refused([&] { const Tokenizer tokenizer(folder.path()); }, expected);
  }

  ScratchFolder folder;
};

}  // namespace tightfit
