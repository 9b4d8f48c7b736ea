#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/variables.h"
#include "data/tokens/dataset.h"
#include "helpers.h"

namespace tightfit {

using TokenRows = std::vector<std::vector<int32_t>>;

// A cache and a temporary folder of its own, and a tokenizer that makes each character a token between 0 and 1.
class ReadingTest : public testing::Test {
 protected:
  static constexpr std::string_view kLetters = "ACGT ";  // the ids from 2; then comes an e with an accent

  void SetUp() override {
    folder.write("tokenizer.json", R"({
        "model": {"type": "BPE", "merges": [],
                  "vocab": {"<s>": 0, "</s>": 1, "A": 2, "C": 3, "G": 4, "T": 5, " ": 6, "\u00e9": 7}},
        "post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 1]}})");
    create_directory(temporary());
    set_variable("TIGHTFIT_CACHE", folder.path() / "cache");
    set_variable("TIGHTFIT_CACHE_SIZE", "");
    set_variable("TMPDIR", temporary());
  }
  void TearDown() override { set_variable("TMPDIR", folder.path().parent_path()); }

  Path entries() const { return folder.path() / "cache/tokens"; }
  Path temporary() const { return folder.path() / "tmp"; }

  Dataset read(
      TableRequest request, int64_t max_length, const ReadingListener& listen = [](const ReadingProgress&) {}) const {
    LabelSpool labels;
    const TextEncoder encoder(folder.path(), {max_length}, std::nullopt, 3);
    return read_dataset(*open_rows(std::move(request)), encoder, labels, listen);
  }

  static TokenRows rows_of(const Dataset& data) {
    TokenRows rows(data.tokens.rows());
    for (size_t row = 0; row < rows.size(); ++row) data.tokens.read(row, rows[row]);
    return rows;
  }

  ScratchFolder folder;
};

}  // namespace tightfit
