#pragma once

#include <string_view>
#include <vector>

#include "text/model.h"
#include "text/piece.h"
#include "text/range_trimmer.h"
#include "text/tokenizer.h"

namespace tightfit::text {

// Refuses a text whose bytes an Origin cannot number.
void require_locatable(std::string_view text);

// Collects the tokens of one text at the end of the pipeline, and finds their ranges from the pieces' origins.
class Locator {
 public:
  // It keeps references to all of these.
  Locator(std::string_view text, const Model& model, const RangeTrimmer& trimmer, LocatedTokens& tokens);

  // What goes into the pipeline.
  Piece whole_text() const { return {text_, true, origins_.data()}; }
  void add_word(Piece word);
  // For the added token whose id has just been appended.
  void place_added_token(Piece match);

 private:
  TextRange range_of(Piece piece) const;

  std::string_view text_;
  const Model& model_;
  const RangeTrimmer& trimmer_;
  LocatedTokens& tokens_;
  std::vector<Origin> origins_;
};

}  // namespace tightfit::text
