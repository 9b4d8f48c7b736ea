// Finds out from a table's first rows whether its words are tagged, and in which form.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "data/rows/row_source.h"

namespace tightfit {

struct TaggedForm {
  TagUnit unit;
  bool lists_words;
};

// Returns nothing if the rows are not to be tagged. `labels` has a cell for each text, or none.
std::optional<TaggedForm> tagged_form(const TableRequest& request, std::span<const std::string_view> texts,
                                      std::span<const std::string_view> labels);

// A CoNLL file has no header, so its words and tags stand in for any column that is not named by its number.
void ask_for_conll_columns(TableRequest& request);

}  // namespace tightfit
