// Reads --label-words: which token of a language model stands for which class.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/labels/label_scheme.h"
#include "data/tokens/prompting.h"
#include "model_files/model_folder.h"
#include "model_files/output_start.h"

namespace tightfit {

class LabelWords {
 public:
  // Each word's token is the one that would follow the prompt, whose template may be empty. Refuses a model that
  // predicts no next token, and a word that is not one token of its own.
  LabelWords(std::span<const std::string> given, const ModelFolder& model, const Path& tokenizer_folder,
             const std::string& text_template, const std::optional<ChatFrame>& chat);

  // Returns the labels that the words imply, where no table has given any.
  LabelScheme own_labels(std::optional<TaskKind> task) const;
  // Returns the rows of the language model's head that make each output. Refuses to guess at a word's class.
  OutputStart rows_for(const LabelScheme& labels) const;
  // Says which token stands for which class.
  std::string description(const LabelScheme& labels) const;

 private:
  struct Word {
    std::string class_name;  // of CLASS=WORD
    std::string text;
    std::string spelling;  // with the space that its token has
    int32_t id = 0;
  };

  std::vector<std::string> texts() const;
  bool name_their_classes() const { return !words_.front().class_name.empty(); }
  void require_negative_first(std::span<const std::string> classes) const;
  // Returns the word of each class.
  std::vector<Word> in_order_of(const LabelScheme& labels) const;

  std::vector<Word> words_;
};

}  // namespace tightfit
