// Parses the label of a text that is to be tagged: a tag for each word, or spans of characters.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/string_list.h"

namespace tightfit {

enum class TagPosition : uint8_t { outside, begin, inside, end, single };

struct Tag {
  TagPosition position = TagPosition::outside;
  std::string_view type;
  bool has_prefix = false;
};

// Reads O, and the prefixes of BIO, BIOES, BILOU and BMES. Any other name is a type of its own, as in the IO scheme.
Tag parse_tag(std::string_view name);

// Whether a word with this tag starts an entity, after a word with the other. These are the rules of seqeval.
bool starts_entity(const Tag& before, const Tag& tag);

// It counts characters, as Python does, and `end` is the first one that is left out.
struct CharacterSpan {
  int64_t start = 0;
  int64_t end = 0;
  std::string type;
  std::optional<std::string> text;  // what the cell says that the span holds
};

// At most one of the two lists is filled.
struct Annotation {
  StringList tags;  // "" for a word that has no label
  std::vector<CharacterSpan> spans;
  bool is_list = false;  // otherwise the cell is tags with spaces between them, or a string of letters
};

// Returns nothing if the cell has no such form. `by_letter` makes a cell without spaces a tag for each letter.
std::optional<Annotation> annotation_in(std::string_view cell, bool by_letter);

}  // namespace tightfit
